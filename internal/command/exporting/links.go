package exporting

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// referent is a resource or a call, as the blocks that depend on it see it.
type referent interface {
	address() string
	// resourceBlocks are the addresses under which a state lists it as a dependency.
	resourceBlocks() []string
	offers() []transfer.Output
	isSecret(attribute string) bool
}

// links are what one block depends on, among those that are exported too.
type links struct {
	dependencies []referent
	// outputs holds their attributes by value, and sources has the one that each is of.
	outputs map[string][]transfer.Output
	sources map[transfer.Output]referent
	// referenced are those that the block has been written to read.
	referenced map[referent]bool
}

// link gives each resource and call its dependencies among the others.
func link(resources []*resource, calls []*call) {
	byRef := make(map[record.Ref]referent, len(resources)+len(calls))
	for _, r := range resources {
		byRef[r.record.Object] = r
	}
	for _, c := range calls {
		byRef[c.record.Object] = c
	}
	for _, r := range resources {
		r.links = linksOf(r.record, byRef)
	}
	for _, c := range calls {
		c.links = linksOf(c.record, byRef)
	}
}

func linksOf(own *record.Record, byRef map[record.Ref]referent) links {
	l := links{outputs: map[string][]transfer.Output{}, sources: map[transfer.Output]referent{}, referenced: map[referent]bool{}}
	for _, ref := range own.DependsOn {
		other := byRef[ref]
		if other == nil || ref == own.Object {
			continue
		}
		l.dependencies = append(l.dependencies, other)
		for _, o := range other.offers() {
			l.outputs[o.Value], l.sources[o] = append(l.outputs[o.Value], o), other
		}
	}
	return l
}

// reference returns an expression for a string that a dependency has too, and whether it is secret there.
// The expression is empty if there is none, or if it is a secret and those are not allowed.
func (l *links) reference(k *kind.Kind, path cty.Path, v cty.Value, allowSecret bool) (expression string, secret bool) {
	if v.Type() != cty.String {
		return "", false
	}
	o, found := transfer.Choose(k, path, l.outputs[v.AsString()])
	source := l.sources[o]
	if !found || source.isSecret(o.Attribute) && !allowSecret {
		return "", false
	}
	l.referenced[source] = true
	return source.address() + "." + o.Attribute, source.isSecret(o.Attribute)
}

// writeDependsOn names the dependencies that no reference accounts for.
func (l *links) writeDependsOn(b *strings.Builder) {
	var others []string
	for _, other := range l.dependencies {
		if !l.referenced[other] {
			others = append(others, other.address())
		}
	}
	if len(others) > 0 {
		fmt.Fprintf(b, "\ndepends_on = [%s]\n", strings.Join(others, ", "))
	}
}

func (l *links) stateDependencies() (addresses []string) {
	for _, other := range l.dependencies {
		addresses = append(addresses, other.resourceBlocks()...)
	}
	return addresses
}

func (r *resource) resourceBlocks() []string { return []string{r.address()} }

func (r *resource) offers() []transfer.Output {
	if r.record.Tainted != "" {
		return nil
	}
	return transfer.Outputs(r.Kind, r.name, r.state.Value, len(r.record.DependsOn))
}

func (r *resource) isSecret(attribute string) bool {
	return r.Screen.Covers(cty.GetAttrPath(attribute))
}

func (c *call) resourceBlocks() (addresses []string) {
	for _, p := range c.parts {
		addresses = append(addresses, c.address()+"."+p.Address.Block())
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

func (c *call) offers() []transfer.Output {
	outputs, _ := cty.ObjectVal(c.results).UnmarkDeep()
	return transfer.Outputs(c.API.Module(), c.name, outputs, len(c.record.DependsOn))
}

func (c *call) isSecret(output string) bool {
	return c.results[output].ContainsMarked() || c.API.Module().IsSensitive(cty.GetAttrPath(output)) ||
		slices.Contains(c.record.Hidden, output)
}
