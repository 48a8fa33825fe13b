package inputs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// IgnoreChanges reads spec.ignoreChanges. It leaves out the items that have faults.
func IgnoreChanges(k *kind.Kind, items []string) (ignored lifecycle.IgnoreChanges, faults diag.List) {
	for i, item := range items {
		if item == managed.IgnoreAll {
			ignored.All = true
			continue
		}
		tree := k.Reconcile.Tree()
		path, err := tree.ParseSpecPath(item)
		if err == nil && tree.EntersSet(path) {
			err = fmt.Errorf("%q leads into a set, whose items have no position; ignore the whole set", item)
		}
		if err != nil {
			faults.Add(diag.Diagnostic{Path: fmt.Sprintf("spec.ignoreChanges[%d]", i), Message: err.Error()})
			continue
		}
		ignored.Paths = append(ignored.Paths, path)
	}
	return ignored, faults
}

// checkIgnored fails a spec with a misspelt item, as a plan would undo what that was meant to leave alone.
func (r *specReader) checkIgnored() {
	_, faults := IgnoreChanges(r.Kind, r.Object.Spec.IgnoreChanges)
	r.faults = append(r.faults, faults...)
}

// initialPaths returns those that initProvider alone gives, without reading what it refers to.
func (r *specReader) initialPaths(spec codec.Spec, config cty.Value) ctypath.Set {
	withInit, err := r.Kind.Reconcile.Decode(spec, withoutInitReads{r})
	if err != nil {
		return nil // only another create needs initProvider to be valid
	}
	return lifecycle.InitialPaths(r.Kind.SpecSchema(), config, withInit)
}

// withoutInitReads gives unknown values for the Secrets and references of initProvider.
type withoutInitReads struct{ codec.Inputs }

const initPrefix = "spec.initProvider."

func (w withoutInitReads) Secret(path string, ref codec.SecretRef) (cty.Value, error) {
	if strings.HasPrefix(path, initPrefix) {
		return cty.DynamicVal, nil
	}
	return w.Inputs.Secret(path, ref)
}

func (w withoutInitReads) Reference(path string, ref codec.Reference) (cty.Value, error) {
	if strings.HasPrefix(path, initPrefix) {
		return cty.DynamicVal, nil
	}
	return w.Inputs.Reference(path, ref)
}

// notingFields notes, for the Secrets and references of forProvider, which field each referent gives a value to.
type notingFields struct{ *specReader }

func (n notingFields) Secret(path string, ref codec.SecretRef) (cty.Value, error) {
	defer n.noteSpecPath(path, len(n.dependsOn))
	return n.specReader.Secret(path, ref)
}

func (n notingFields) Reference(path string, ref codec.Reference) (cty.Value, error) {
	defer n.noteSpecPath(path, len(n.dependsOn))
	return n.specReader.Reference(path, ref)
}

func (n notingFields) noteSpecPath(path string, first int) {
	if first == len(n.dependsOn) {
		return
	}
	if field, err := n.Kind.Reconcile.Tree().ParseSpecPath(strings.TrimPrefix(path, "spec.forProvider.")); err == nil {
		n.noteField(field, first)
	}
}

// noteField notes that the referents from dependsOn[first] on have given a field its value.
func (r *reader) noteField(field cty.Path, first int) {
	if first == len(r.dependsOn) {
		return
	}
	if r.fieldReferents == nil {
		r.fieldReferents = record.FieldReferents{}
	}
	var key ctypath.Set
	key.Add(field)
	r.fieldReferents[key[0]] = record.SortRefs(slices.Concat(r.fieldReferents[key[0]], r.dependsOn[first:]))
}
