package importing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Candidate is a resource that a create with an unknown outcome may have made.
type Candidate struct {
	ExternalName string
	// Differing names the attributes in which it departs from the spec. An update could change them.
	Differing []string
}

// Candidates lists the resources that fit an object's spec and that no other object manages, the closest first.
// It takes a type as kubectl does, or by its Terraform name. It writes nothing.
func Candidates(ctx context.Context, w *transfer.Workspace, typeName, name string) ([]Candidate, error) {
	p, k, err := findKind(w, typeName)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(p.Schema.ListNames(), k.TerraformName) {
		return nil, fmt.Errorf("the provider cannot list %s, so look for the resource in its service", k.TerraformName)
	}
	entries, err := w.Records(ctx)
	if err != nil {
		return nil, err
	}
	im := &importer{Workspace: w, records: newRecordIndex(entries)}
	stopped := &item{Subject: transfer.Subject{Provider: p, Kind: k, Screen: redact.NewScreen(k.SensitivePaths, nil)}, name: name}
	spec, err := im.resolveSpec(ctx, stopped)
	if err != nil {
		return nil, err
	}
	items, err := listLike(ctx, stopped, spec)
	if err != nil {
		return nil, err
	}
	if err := each(ctx, "reading", items, func(ctx context.Context, it *item) error {
		return im.checkCandidate(ctx, it, spec)
	}); err != nil {
		return nil, err
	}
	return candidatesAmong(items)
}

func findKind(w *transfer.Workspace, typeName string) (*transfer.Provider, *kind.Kind, error) {
	resource, group, _ := strings.Cut(strings.ToLower(typeName), ".")
	var provider *transfer.Provider
	var found []*kind.Kind
	for _, p := range w.Providers {
		for _, k := range p.API.Kinds {
			named := slices.Contains([]string{k.TerraformName, k.Plural, k.Singular}, resource)
			if named && strings.HasPrefix(k.Group+".", strings.TrimPrefix(group+".", ".")) && k.Namespaced == p.Namespaced {
				provider, found = p, append(found, k)
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, nil, fmt.Errorf("%w %s", transfer.ErrNotServed, typeName)
	case 1:
		return provider, found[0], nil
	}
	return nil, nil, fmt.Errorf("%s is in several groups; write it as %s.%s", typeName, found[0].Plural, found[0].Group)
}

// resolveSpec returns the configuration that the object's create was given.
func (im *importer) resolveSpec(ctx context.Context, stopped *item) (cty.Value, error) {
	ref := im.ref(stopped)
	obj, err := im.Cluster.Objects(stopped.Kind).Fetch(ctx, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	if obj == nil {
		return cty.NilVal, cmp.Or(err, fmt.Errorf("%s does not exist", ref))
	}
	if len(im.records.byName) == 0 {
		return cty.NilVal, fmt.Errorf("namespace %s holds no records; name graft's own with --records-namespace", im.Namespace)
	}
	resolver := stopped.Provider.Resolver
	if stopped.Config, err = resolver.ConfigOf(stopped.Kind, obj); err != nil {
		return cty.NilVal, err
	}
	in, err := resolver.Inputs(ctx, inputs.Request{
		Kind: stopped.Kind, Object: obj, ExternalName: cmp.Or(meta.GetExternalName(obj), obj.Name),
		Screen: stopped.Screen, Track: func(tracked.Input) {},
	})
	return in.Initial, err
}

// listLike lists where the spec says, such as in its region.
func listLike(ctx context.Context, stopped *item, spec cty.Value) (items []*item, err error) {
	where := map[string]string{}
	for name := range spec.Type().AttributeTypes() {
		if text := ctypath.StringAt(spec, name); text != "" {
			where[name] = text
		}
	}
	identities, err := stopped.List(ctx, where)
	if argument, ok := errors.AsType[transfer.MissingArgumentError](err); ok {
		return nil, fmt.Errorf("the provider lists %s only by %s, which the spec does not give", stopped.Kind.TerraformName, string(argument))
	}
	for _, identity := range identities {
		it := &item{Subject: stopped.Subject, label: string(identity), name: stopped.name}
		it.Screen, it.state.Identity = redact.NewScreen(it.Kind.SensitivePaths, nil), identity
		it.Screen.Secrets.Merge(&stopped.Screen.Secrets)
		items = append(items, it)
	}
	return items, err
}

var errNoCandidate = skipError{errors.New("it is another resource")}

// checkCandidate drops an item that cannot be the spec's resource.
func (im *importer) checkCandidate(ctx context.Context, it *item, spec cty.Value) error {
	if err := importByIdentity(ctx, it); err != nil {
		return err
	}
	owner, err := im.findRecord(ctx, it, func(r *record.Record) bool { return owns(r) && r.Object != im.ref(it) })
	if owner != nil || err != nil {
		return cmp.Or[error](err, errNoCandidate)
	}
	var fit lifecycle.Fit
	err = it.With(ctx, func(ctx context.Context, r lifecycle.Resource) error {
		adopted, err := r.Adopt(ctx, it.state, spec)
		if err != nil {
			return err
		}
		if fit, err = r.Fit(ctx, adopted, spec); err != nil || len(fit.Conflicts) > 0 {
			return err
		}
		it.trial, err = r.Try(ctx, adopted, spec)
		return err
	})
	if len(fit.Conflicts) > 0 {
		return errNoCandidate
	}
	return err
}

// candidatesAmong fails if a resource could not be compared, as an empty answer invites a second create.
func candidatesAmong(items []*item) (candidates []Candidate, err error) {
	for _, it := range items {
		switch name := it.Kind.ExternalName(it.state.Value); {
		case it.left():
		case it.err != nil:
			err = errors.Join(err, fmt.Errorf("%s: %w", it.label, it.err))
		case name == "" || it.isSecretText(name):
			err = errors.Join(err, errors.New("a resource fits the spec, but has no ID that may be shown"))
		default:
			candidates = append(candidates, Candidate{name, it.trial.Differing})
		}
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return len(a.Differing) - len(b.Differing) })
	return candidates, err
}
