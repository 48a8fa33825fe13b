// Package tenancy says which namespaces a ClusterProviderConfig serves.
package tenancy

import (
	"fmt"
	"path"
	"slices"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// Lists says whether any of the names and globs matches the namespace.
func Lists(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, namespace) // the CRD admits no malformed glob
		return matches
	})
}

// Refusal is the error for a namespace that a configuration does not serve. It names no other namespace.
type Refusal struct {
	Config    record.Ref
	Namespace string
	// HasList is set if spec.namespaces has entries, and Inherits if others are served for want of it.
	HasList, Inherits bool
	// Module is set where the configuration was wanted for an object of that module.
	Module string
}

func (r *Refusal) Error() string {
	remedy := fmt.Sprintf("`namespaces: [%q]` in its spec", r.Namespace)
	switch {
	case r.Module != "":
		remedy = fmt.Sprintf("`%s: [%q]` under its spec.modules", r.Module, r.Namespace)
	case r.HasList:
		remedy = fmt.Sprintf("`- %q` under its spec.namespaces", r.Namespace)
	case r.Inherits:
		remedy += ", which must also list those in its status.inheritedNamespaces"
	default:
		remedy += " (spec.namespaces)"
	}
	return fmt.Sprintf("%s does not serve namespace %s; its owner can allow that with the line %s",
		r.Config, r.Namespace, remedy)
}
