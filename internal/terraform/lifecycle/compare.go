package lifecycle

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// Likeness says whether two states stand for one resource.
type Likeness uint8

// The answers of Compare.
const (
	Undecided Likeness = iota
	Same
	Distinct
)

// String gives undecided, same or distinct.
func (l Likeness) String() string { return [...]string{"undecided", "same", "distinct"}[l] }

// Compare finds out by fresh reads whether two states stand for one resource: they do if the reads look
// in one place and agree there. An equal ID is not enough, and none is needed. Pass the states as they were
// recorded, since a read that changes one to match the other is evidence. It changes nothing remote.
func (r Resource) Compare(ctx context.Context, a, b State) (Likeness, error) {
	if dialect.Of(r.Type).StateOnly {
		return Distinct, nil
	}
	// Reading a on both sides of b shows what changes by itself, such as a lease's remaining time.
	var reads [3]State
	for i, s := range []State{a, b, a} {
		var err error
		if reads[i], err = r.readTwice(ctx, s); err != nil {
			return Undecided, err
		}
	}
	first, second, again := reads[0], reads[1], reads[2]
	switch {
	case first.Exists() != again.Exists(), !first.Exists() && !second.Exists():
		return Undecided, nil
	case first.Exists() != second.Exists(), r.differInIdentity(first, second) && !r.Respelled(first, second):
		return Distinct, nil
	}
	c := comparison{prober: prober{r, again, r.differing(first.Value, again.Value, nil)}, other: second.Value}
	c.overwritten = r.converged(a.Value, b.Value, again.Value, second.Value)
	return c.decide(ctx)
}

// differInIdentity says whether the identities or the qualifiers differ. Equal ones prove nothing: they may lack a
// parent.
func (r Resource) differInIdentity(a, b State) bool {
	if len(a.Identity) > 0 && len(b.Identity) > 0 && !bytes.Equal(a.Identity, b.Identity) {
		return true
	}
	return slices.ContainsFunc(r.qualifiers(), func(q dialect.Qualifier) bool {
		return !equivalent(a.Value.GetAttr(q.Attribute), b.Value.GetAttr(q.Attribute))
	})
}

// Respelled says whether two states have different IDs that may be two spellings of one. Many imports keep the ID as
// it was given, such as a path with a slash at its end, or a queue's other URL.
func (r Resource) Respelled(a, b State) bool {
	x, y := ctypath.StringAt(a.Value, "id"), ctypath.StringAt(b.Value, "id")
	if arn := r.ownARN(a.Value); arn != "" {
		return x != y && arn == r.ownARN(b.Value) && r.NameOf(a.Value).Text == r.NameOf(b.Value).Text
	}
	return x != y && !dialect.Of(r.Type).ExactNames && strings.Trim(x, "/") == strings.Trim(y, "/")
}

// ownARN returns the ARN that the service has given the resource, if that ends in the resource's name.
func (r Resource) ownARN(state cty.Value) string {
	name, arn := r.NameOf(state), ctypath.StringAt(state, dialect.ARN)
	if name.Text == "" || !name.own || !r.generated(dialect.ARN) || !strings.HasSuffix(arn, r.namePart(state, name.last())) {
		return ""
	}
	return arn
}

// converged says whether the reads agree on an input that was recorded with two different values.
func (r Resource) converged(a, b, readA, readB cty.Value) bool {
	return slices.ContainsFunc(r.differing(a, b, nil), func(name string) bool {
		recorded := !blank(a.GetAttr(name)) && !blank(b.GetAttr(name))
		return recorded && !r.generated(name) && alike(readA.GetAttr(name), readB.GetAttr(name))
	})
}

// generated says whether only the provider gives this field its value.
func (r Resource) generated(name string) bool {
	a := r.Schema.Block.Attribute(name)
	return a != nil && (!a.Optional && !a.Required || name == "id" && a.Computed)
}

// comparison weighs what still differs between two states that have both been found.
type comparison struct {
	prober
	other cty.Value
	// overwritten is set if what was applied to one state shows in a read of the other.
	overwritten bool
}

// decide takes states with one ID for two resources only if something shows that the reads have looked in two places.
// Two reads of one resource can differ too, as when one state says that a value is write-only.
func (c comparison) decide(ctx context.Context) (Likeness, error) {
	differing := c.differing(c.state.Value, c.other, c.volatile)
	if c.Respelled(c.state, State{Value: c.other}) {
		differing = slices.DeleteFunc(differing, func(name string) bool { return name == "id" })
		if c.ownARN(c.state.Value) != "" {
			return Same, nil
		}
	}
	if slices.Contains(differing, "id") && !c.overwritten {
		return Distinct, nil
	}
	var located, contradicted, ownOutputs, doubt bool
	for _, name := range differing {
		ours, theirs := c.state.Value.GetAttr(name), c.other.GetAttr(name)
		bothSet := !blank(ours) && !blank(theirs)
		found, err := c.role(ctx, name, theirs)
		if err == nil && found == locating {
			found, err = c.locatingOrEchoed(ctx, name, theirs)
		}
		switch {
		case err != nil:
			return Undecided, err
		case found == locating && !equivalent(ours, theirs):
			return Distinct, nil
		case found == reported && bothSet && c.generated(name) && (assigned(text(ours)) || name == dialect.ARN):
			return Distinct, nil
		}
		located, contradicted = located || found == locating, contradicted || found == reported && bothSet
		ownOutputs, doubt = ownOutputs || bothSet && c.generated(name), doubt || found == unclear
	}
	doubt = doubt || located || contradicted
	switch {
	case located && contradicted:
		return Distinct, nil
	case len(differing) == 0 || c.overwritten && !doubt:
		return Same, nil
	}
	return c.decideUnseen(ctx, ownOutputs, doubt)
}

// locatingOrEchoed is for an attribute whose value changes what a read returns. It locates if some value of it finds
// nothing. Else it only says how to read, and is as good as echoed.
func (c comparison) locatingOrEchoed(ctx context.Context, name string, theirs cty.Value) (role, error) {
	values := []cty.Value{theirs}
	if bogus, ok := nonexistent(theirs); ok {
		values = append(values, bogus)
	} else if theirs.Type() != cty.Bool && !blank(theirs) && !blank(c.state.Value.GetAttr(name)) {
		return locating, nil
	}
	for _, v := range values {
		read, err := c.readAltered(ctx, map[string]cty.Value{name: v})
		if refused(err) || err == nil && !read.Exists() {
			return locating, nil
		} else if err != nil {
			return unclear, err
		}
	}
	return echoed, nil
}

// decideUnseen compares two states that differ only in what no read sees.
func (c comparison) decideUnseen(ctx context.Context, ownOutputs, doubt bool) (Likeness, error) {
	reports, err := c.reportsInput(ctx)
	switch {
	case err != nil:
		return Undecided, err
	case ownOutputs && !reports:
		// Each create issued something of its own, such as a certificate.
		return Distinct, nil
	case ownOutputs, doubt, !reports:
		return Undecided, nil
	}
	return Same, nil
}

// equivalent says whether two values may name the same region or parent: one is left to a default, or they differ
// only in form.
func equivalent(a, b cty.Value) bool {
	if blank(a) || blank(b) || equal(a, b) {
		return true
	}
	x, y := strings.Trim(text(a), "/"), strings.Trim(text(b), "/")
	// A name may also be given as the end of a longer address, such as an ARN.
	return x != "" && (strings.EqualFold(x, y) || endsAddress(x, y) || endsAddress(y, x))
}

func endsAddress(name, address string) bool {
	return strings.Contains(address, ":") && strings.HasSuffix(address, "/"+name)
}
