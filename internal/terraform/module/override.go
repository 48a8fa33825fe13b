package module

import (
	"slices"
	"strings"
)

// override applies a block of an override file to the blocks of the other files.
func (d *decoder) override(blocks []*block, over *block) []*block {
	switch over.kind {
	case "locals":
		for _, a := range over.arguments {
			if !removeArgument(blocks, "locals", a.name) {
				d.errs.Errorf(a.pos, "there is no local.%s to override", a.name)
			}
		}
		return append(blocks, over)
	case "terraform":
		for _, base := range blocks {
			for _, requirements := range over.blocks {
				for _, a := range requirements.arguments {
					removeArgument(base.blocks, "required_providers", a.name)
				}
			}
		}
		return append(blocks, over)
	case "provider":
		return append(blocks, over) // all that matters of one is whether it has arguments
	case "moved", "removed", "import", "check":
		d.errs.Errorf(over.pos, "an override file cannot have a %s block", over.kind)
		return blocks
	}
	i := slices.IndexFunc(blocks, func(b *block) bool { return b.kind == over.kind && slices.Equal(b.labels, over.labels) })
	if i < 0 {
		d.errs.Errorf(over.pos, "there is no %s %s to override", over.kind, strings.Join(over.labels, "."))
		return blocks
	}
	d.merge(blocks[i].body, over.body)
	return blocks
}

func removeArgument(blocks []*block, kind, name string) (found bool) {
	for _, b := range blocks {
		found = b.kind == kind && b.take(name) != nil || found
	}
	return found
}

// merge replaces each argument and each kind of block that the override has. A lifecycle block is merged in turn.
func (d *decoder) merge(base, over *body) {
	for _, lifecycle := range over.takeBlocks("lifecycle") {
		merged := append(base.takeBlocks("lifecycle"), &block{kind: "lifecycle", body: &body{}, pos: lifecycle.pos})[0]
		d.merge(merged.body, lifecycle.body)
		base.blocks = append(base.blocks, merged)
	}
	replaced := map[string]bool{}
	for _, a := range over.arguments {
		if replaced[a.name] = true; a.name == "depends_on" {
			d.errs.Errorf(a.pos, "depends_on cannot be overridden")
		}
	}
	for _, b := range over.blocks {
		if replaced[b.made()] = true; slices.Contains([]string{"validation", "precondition", "postcondition"}, b.kind) {
			d.errs.Errorf(b.pos, "a %s block cannot be overridden", b.kind)
		}
	}
	base.arguments = slices.DeleteFunc(base.arguments, func(a *argument) bool { return replaced[a.name] })
	base.blocks = slices.DeleteFunc(base.blocks, func(b *block) bool { return replaced[b.made()] })
	base.arguments, base.blocks = append(base.arguments, over.arguments...), append(base.blocks, over.blocks...)
}

// made returns the kind of the blocks that a block stands for, which is not its own if it is dynamic.
func (b *block) made() string {
	if b.kind == "dynamic" && len(b.labels) == 1 {
		return b.labels[0]
	}
	return b.kind
}
