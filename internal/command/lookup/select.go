// Package lookup finds objects in a cluster by the names that people type. It needs no right beyond reading them.
package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
)

// Selection is the objects that a command line names.
type Selection struct {
	// Targets are each TYPE/NAME, or TYPE for all of its objects. None stands for all types.
	Targets []string
	// Namespace is where to look, or "" for everywhere.
	Namespace string
	// OnlyNamespaced leaves out cluster-scoped objects, unless a target names them or their kind alone.
	OnlyNamespaced bool
	// Selector, if set, narrows the targets that have no NAME.
	Selector labels.Selector
}

// Many says whether the selection is more than a list of names.
func (s Selection) Many() bool {
	return len(s.Targets) == 0 || slices.ContainsFunc(s.Targets, func(t string) bool { return !strings.Contains(t, "/") })
}

// Object is an object with its kind.
type Object struct {
	*managed.Object
	Of *served.Kind
	// Named is set if a target gives its name.
	Named bool
}

// String names the object for messages.
func (o Object) String() string {
	if o.Namespace == "" {
		return fmt.Sprintf("%s/%s", o.Of, o.Name)
	}
	return fmt.Sprintf("%s/%s in %s", o.Of, o.Name, o.Namespace)
}

// ID tells the object from all others.
func (o Object) ID() managed.Dependency {
	return managed.Dependency{Group: o.Of.Resource.Group, Kind: o.Of.Kind, Namespace: o.Namespace, Name: o.Name}
}

// Query is a selection whose types have been looked up.
type Query struct {
	Selection
	// listed are the kinds to list, and named the targets that have a name.
	listed []*served.Kind
	named  []named
	// skipped are the kinds that a watch leaves out, as they are forbidden.
	skipped []*served.Kind
}

type named struct {
	target, name string
	kinds        []*served.Kind
}

// NewQuery looks up the types of a selection.
func NewQuery(ctx context.Context, c *served.Catalog, s Selection) (*Query, error) {
	q := &Query{Selection: s}
	if len(s.Targets) == 0 {
		if err := c.Identify(ctx); err != nil {
			return nil, err
		}
		q.listed = c.Where(func(k *served.Kind) bool { return k.Namespaced || !s.OnlyNamespaced })
	}
	for _, target := range s.Targets {
		typeName, name, hasName := strings.Cut(target, "/")
		if hasName && name == "" {
			return nil, fmt.Errorf("%q has no name after the slash", target)
		}
		lookUp := c.LookupOne
		if hasName {
			lookUp = c.Lookup
		}
		kinds, err := lookUp(ctx, typeName)
		if err != nil {
			return nil, err
		}
		namespaced := func(k *served.Kind) bool { return k.Namespaced }
		if s.OnlyNamespaced && slices.ContainsFunc(kinds, namespaced) {
			kinds = slices.DeleteFunc(kinds, func(k *served.Kind) bool { return !k.Namespaced })
		}
		if hasName {
			q.named = append(q.named, named{target, name, kinds})
		} else {
			q.listed = append(q.listed, kinds...)
		}
	}
	return q, nil
}
