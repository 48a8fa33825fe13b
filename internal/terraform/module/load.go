package module

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// The limits of a tree of modules.
const (
	// MaxFileSize and MaxSourceSize bound one file of configuration and all of them, in bytes.
	MaxFileSize   = 4 << 20
	MaxSourceSize = 16 << 20
	// MaxDepth is how deep calls may be nested.
	MaxDepth = 16
	// MaxDeclarations bounds the variables, locals, outputs, resources and calls. Those of a module count once for each
	// module block that leads to it.
	MaxDeclarations = 100_000

	// maxConstantSteps bounds the cost of all defaults.
	maxConstantSteps = 2_000_000
)

// Package is what one source gives: a folder with one or more modules.
type Package struct {
	// Files must let no link lead out of the package, as the FS of an os.Root does not.
	Files fs.FS
	// Dir is where providers find the same files, and what path.module starts with. Empty is ".".
	Dir string
	// Name stands before the names of its files in messages. It may be empty.
	Name string
	// WorkDir is set for a person's own configuration, which is read in that absolute folder. Files must then open any
	// path from there, as its modules and files may lie anywhere.
	WorkDir string
}

// Location is the folder of a module.
type Location struct {
	Package *Package
	// Folder is a name in the package's files. Empty is ".".
	Folder string
}

// Path returns the module's path.module.
func (l Location) Path() string { return path.Join(cmp.Or(l.Package.Dir, "."), l.Folder) }

func (l Location) name(file string) string { return path.Join(l.Package.Name, l.Folder, file) }

// Options say how to load a tree.
type Options struct {
	// Resolve finds the module of a call whose source is not a relative path. It gets the source and the version
	// constraint as they are written, and should give the same *Package each time for the same package. If it is nil,
	// such a call is an error.
	Resolve func(source, version string) (Location, error)
	// ResolveCall, if set, takes the place of Resolve. It gets the calling module and the name of the call.
	ResolveCall func(caller Location, name string) (Location, error)
	// Root loads a root configuration in order to read it. It may then have a backend, import blocks and provider blocks,
	// all of which are passed over.
	Root bool
}

type loader struct {
	Options
	errs diag.List
	// modules holds nil for those that are being loaded.
	modules   map[Location]*Module
	packages  []*Package
	size      int
	constants expression.Environment
}

// Load reads the module at a location, and all that it calls. The error is a diag.List.
func Load(at Location, o Options) (*Tree, error) {
	l := &loader{Options: o, modules: map[Location]*Module{}}
	l.constants.Limit = maxConstantSteps
	root, err := l.load(at, 0)
	if err != nil {
		l.errs.Errorf(diag.Pos{}, "%v", err)
	}
	if err := l.errs.Err(); err != nil {
		return nil, err
	}
	return l.tree(root)
}

// load returns the errors of the call that leads to a module, and gathers those of the module itself.
func (l *loader) load(at Location, depth int) (*Module, error) {
	at.Folder = path.Clean(at.Folder)
	switch m, seen := l.modules[at]; {
	case m != nil:
		return m, nil
	case seen:
		return nil, errors.New("the module calls itself")
	case depth > MaxDepth:
		return nil, errTooDeep
	case !fs.ValidPath(at.Folder) && at.Package.WorkDir == "":
		return nil, errors.New("the source leads out of the module's package")
	}
	primary, overrides, err := sourceFiles(at)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(l.packages, at.Package) {
		l.packages = append(l.packages, at.Package)
	}
	l.modules[at] = nil
	l.modules[at] = l.decodeFolder(at, primary, overrides, depth)
	return l.modules[at], nil
}

var errTooDeep = fmt.Errorf("modules are nested more than %d deep", MaxDepth)

func (l *loader) decodeFolder(at Location, primary, overrides []string, depth int) *Module {
	d := &decoder{loader: l, module: &Module{
		Location: at, Variables: map[string]*Variable{}, Locals: map[string]*Expression{}, Outputs: map[string]*Output{},
		Calls: map[string]*Call{}, Resources: map[string]*Resource{}, Checks: map[string]*Check{},
		Requirements: map[string]*Requirement{},
	}}
	before := len(l.errs)
	blocks, overriding := d.parseFiles(primary), d.parseFiles(overrides)
	if len(l.errs) > before {
		return d.module // all that a broken file declares would be reported as missing
	}
	for _, over := range overriding {
		blocks = d.override(blocks, over)
	}
	for _, b := range blocks {
		d.decode(b)
	}
	for _, name := range slices.Sorted(maps.Keys(d.module.Calls)) {
		d.loadCall(d.module.Calls[name], depth+1)
	}
	d.checkReferences()
	d.checkTriggers()
	d.checkRemoved()
	return d.module
}

func (d *decoder) loadCall(c *Call, depth int) {
	if c.Source == "" {
		d.errs.Errorf(c.Pos, "module.%s has no source", c.Name)
		return
	}
	before := len(d.errs)
	at, err := d.locate(c)
	if err == nil {
		c.Module, err = d.load(at, depth)
	}
	if err != nil {
		d.errs.Errorf(c.Pos, "module.%s: %v", c.Name, err)
	} else if len(d.errs) == before {
		d.checkCall(c)
	}
}

func (d *decoder) locate(c *Call) (Location, error) {
	switch local := strings.HasPrefix(c.Source, "./") || strings.HasPrefix(c.Source, "../"); {
	case local && c.Version != "":
		return Location{}, errors.New("a local source has no version")
	case local:
		from := d.module.Location
		return Location{from.Package, path.Join(from.Folder, c.Source)}, nil
	case d.ResolveCall != nil:
		return d.ResolveCall(d.module.Location, c.Name)
	case d.Resolve == nil:
		return Location{}, fmt.Errorf("the source %s is not a relative path", c.Source)
	}
	return d.Resolve(c.Source, c.Version)
}
