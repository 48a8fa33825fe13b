package conversion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// leg is one object's way from a version to its neighbour.
type leg struct {
	*Converter
	object   *Value
	from, to int
}

// workspace is the memory for what does not outlive a leg.
type workspace struct {
	// json holds the object as it was before rules that edit it. Writing it out costs far less than a copy, and it is
	// rarely read.
	json   []byte
	parser Parser
	// back is for the step back.
	back Parser
	run  run
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// convert takes the step. If that may have lost something, it takes the step back on a copy and keeps the
// difference, so no rule and no custom function has to know what it loses.
func (l leg) convert(ctx context.Context, parser *Parser) error {
	kept, err := takeKept(parser, l.object)
	if kept.overflow && l.inward() {
		err = errOverflow
	}
	if err != nil && l.inward() {
		return err
	}
	l.fallBack(err)

	ws, step := workspaces.Get().(*workspace), l.step(l.from, l.to)
	defer workspaces.Put(ws)
	original := l.content(l.object)
	if !step.copies {
		ws.json = original.AppendJSON(ws.json[:0])
	}
	ws.run = run{ctx: ctx, Parser: parser, slots: ws.run.slots[:0], scratch: ws.run.scratch}
	exact, err := step.run(&ws.run, l.object)
	if err != nil && !l.canServeAfter(err) {
		return err
	}
	if l.fallBack(err); kept.unreadable {
		return nil
	}

	var lost *patch
	if restored := l.restore(&kept); restored || !exact {
		if !step.copies {
			if original, err = ws.parser.Parse(ws.json); err != nil {
				return err
			}
		}
		ws.back.memory.reset()
		ws.run.Parser = &ws.back
		lost = l.losses(&ws.run, original)
	}
	kept.set(l.kind.Versions[l.from].Name, lost)
	kept.versions = kept.versions.without(l.isRetired)
	l.fallBack(kept.write(l.object, l.inward()))
	return nil
}

func (l leg) inward() bool { return distance(l.to, l.storage) < distance(l.from, l.storage) }

func distance(a, b int) int { return max(a-b, b-a) }

// canServeAfter reports whether the object has the right shape in spite of an error, and is not being stored.
func (l leg) canServeAfter(err error) bool {
	return errors.As(err, new(customError)) && !l.inward() && l.shapes[l.from] != nil && l.shapes[l.to] != nil
}

func (l leg) editsMetadata() bool {
	return l.step(l.from, l.to).editsMetadata() || l.step(l.to, l.from).editsMetadata()
}

func (l leg) content(object *Value) *Value { return content(object, l.editsMetadata()) }

// restore puts back what was kept for the version that the object has entered, and reports whether there was any.
func (l leg) restore(k *kept) bool {
	version := l.kind.Versions[l.to]
	p := k.versions.get(version.Name)
	if k.set(version.Name, nil); p == nil || p.Fields == nil {
		return false
	}
	if status := p.Fields.get("status"); status != nil && len(version.parts()) > 0 && !l.editsMetadata() {
		// Nothing else of a managed resource's status differs between versions, so nobody may set it this way.
		*status = patch{Fields: patchList{{[]byte("atProvider"), status.Fields.get("atProvider")}}}
	}
	var r restorer
	setContent(l.object, r.apply(p, l.content(l.object), version.Object), l.editsMetadata())
	if len(r.lost) > 0 {
		l.fallBack(fmt.Errorf("the kept values at %s are dropped, as the list has changed and it is not certain "+
			"which item they belong to", strings.Join(r.lost, ", ")))
	}
	return true
}

// losses returns the patch that the way back needs to arrive at the original.
func (l leg) losses(r *run, original *Value) *patch {
	c := comparison{got: l.preview(r, l.object), want: original, shape: l.shapes[l.from]}
	c.defaulted = c.got
	p := c.diff()
	if p == nil {
		return nil
	}
	if defaulted := l.defaults[l.to].withDefaults(l.object); defaulted != l.object {
		c.defaulted = l.preview(r, defaulted)
		return c.diff()
	}
	return p
}

// preview returns what the step back would give. Where a function fails, that is as far as the rules got.
func (l leg) preview(r *run, object *Value) *Value {
	scratch := object.shallowClone()
	for i, m := range scratch.members {
		if isContent(m) && !l.step(l.to, l.from).copies || string(m.key) == "metadata" && l.editsMetadata() {
			scratch.members[i].value = m.value.Clone()
		}
	}
	_, _ = l.step(l.to, l.from).run(r, scratch)
	return l.content(scratch)
}

// isRetired spares a version that is newer than all the known ones, as the next release may be serving it already.
func (c *Converter) isRetired(version string) bool {
	return c.index(version) < 0 && slices.ContainsFunc(c.kind.Versions, func(v Version) bool {
		return CompareVersions(version, v.Name) < 0
	})
}

func (l leg) fallBack(err error) {
	if err != nil {
		l.warn(l.describe(err))
	}
}

func (l leg) describe(err error) error {
	return fmt.Errorf("converting %s.%s %q from %s to %s: %w", l.kind.Kind, l.kind.Group,
		l.object.Get("metadata").Get("name").Text(), l.kind.Versions[l.from].Name, l.kind.Versions[l.to].Name, err)
}
