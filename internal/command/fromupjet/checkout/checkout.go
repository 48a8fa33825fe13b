// Package checkout reads from the source of an Upjet provider what its CRDs do not say. It builds and runs nothing.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/mod/modfile"

	"github.com/graft-k8s/graft/internal/command/fromupjet/symbolic"
)

// Checkout is what the source says.
type Checkout struct {
	// Types holds the Terraform type of each kind.
	Types map[GroupKind]string
	// References holds those of each version of a kind, by the field's path in the API, with dots and no indexes.
	References map[Version]map[string]Reference
	// Resources holds the configuration of each Terraform type that has a kind.
	Resources map[string]*Resource
}

// GroupKind names a kind. The group is the whole API group, so it differs between the scopes.
type GroupKind struct{ Group, Kind string }

// Version names one API version of a kind.
type Version struct {
	GroupKind
	Name string
}

// Is reports whether a folder is the root of a provider's source, and not a folder of CRDs.
func Is(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

// CRDs returns the folder in which a checkout has its CRDs.
func CRDs(dir string) string { return filepath.Join(dir, "package", "crds") }

// Read reads the folders apis and config of a checkout.
func Read(ctx context.Context, dir string) (*Checkout, error) {
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return nil, err
	}
	module := symbolic.NewModule(dir, modfile.ModulePath(goMod))
	kinds, err := readKinds(ctx, dir)
	if err != nil {
		return nil, err
	}
	if len(kinds) == 0 {
		return nil, fmt.Errorf("%s holds no type that Upjet generated; "+
			"name the provider's checkout, or a folder of its CRDs",
			filepath.Join(dir, "apis"))
	}
	c := &Checkout{Types: map[GroupKind]string{}}
	for _, k := range kinds {
		c.Types[k.GroupKind] = k.terraformName
	}
	defineUpjet(module)
	c.References = resolveReferences(module, kinds)
	c.Resources, err = configure(module, dir, kinds)
	return c, errors.Join(err, module.Err())
}

// Provider returns the address and version of the Terraform provider that the Makefile names.
// Either is empty if it is not stated there in plain words.
func Provider(dir string) (source, version string) {
	makefile, _ := os.ReadFile(filepath.Join(dir, "Makefile")) // without one, the user names the provider
	variable := func(name string) string {
		assignment := regexp.MustCompile(`(?m)^(?:export\s+)?` + name + `[ \t]*[:?]?=[ \t]*([\w./+-]+)\s*(?:#.*)?$`)
		if m := assignment.FindSubmatch(makefile); m != nil {
			return string(m[1])
		}
		return ""
	}
	return variable("TERRAFORM_PROVIDER_SOURCE"), variable("TERRAFORM_PROVIDER_VERSION")
}
