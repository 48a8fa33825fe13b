// Package lifecycle does with one resource what Terraform's core does: validate, read, import, plan,
// apply and upgrade, on cty values. It knows nothing of Kubernetes.
package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Resource is a resource type or data source of a running provider.
// An error that the provider reported is, or wraps, plugin.Diagnostics.
type Resource struct {
	Provider plugin.Provider
	Type     string
	Schema   *tfschema.Schema
	Mode     tfschema.Mode
}

func (r Resource) kind() plugin.Type {
	return plugin.Type{Name: r.Type, Schema: r.Schema, Mode: r.Mode}
}

// Validate has the provider check a configuration, which may hold unknown values. Plan does not validate.
func (r Resource) Validate(ctx context.Context, config cty.Value) (warnings plugin.Diagnostics, err error) {
	if missing := checkRequired(r.Schema.Block, nil, config); missing != nil {
		return nil, missing
	}
	return r.Provider.Validate(ctx, r.kind(), config)
}

// Read refreshes a state. The result is absent if the resource is gone.
func (r Resource) Read(ctx context.Context, current State) (State, error) {
	if !current.Exists() {
		return State{}, nil
	}
	object, err := r.object(current)
	if err != nil {
		return State{}, err
	}
	return r.read(ctx, object)
}

func (r Resource) read(ctx context.Context, current plugin.Object) (State, error) {
	result, err := r.Provider.Read(ctx, r.kind(), current)
	if err != nil {
		return State{}, err
	}
	if !result.Same {
		result.Value = r.sanitize(result.Value)
	}
	if result.Identity.IsNull() {
		result.Identity = current.Identity
	}
	return r.state(result.Object), nil
}

// ReadData reads a data source.
func (r Resource) ReadData(ctx context.Context, config cty.Value) (State, error) {
	value, err := r.Provider.ReadData(ctx, r.kind(), config)
	if err != nil {
		return State{}, err
	}
	if value.IsNull() {
		return State{}, errors.New("the provider returned nothing for the data source")
	}
	return State{Value: r.sanitize(value)}, nil
}

// alreadyExists matches the words in which services refuse a name that is taken.
var alreadyExists = regexp.MustCompile(`(?i)already[ _]?(exists?|in[ _]use|taken|owned)|exists already|` +
	`name is taken|name that is still in use|exists with same|\b(Duplicate\w+|\w+\.Duplicate|ResourceExists\w*)\b|\b409 Conflict`)

// AlreadyExists says whether the provider refused a create because the resource exists.
func AlreadyExists(err error) bool {
	ds, _ := errors.AsType[plugin.Diagnostics](err)
	return slices.ContainsFunc(ds, func(d plugin.Diagnostic) bool { return alreadyExists.MatchString(d.Message()) })
}

// OnlyExists says whether that is all that the provider has said.
func OnlyExists(err error) bool {
	ds, _ := errors.AsType[plugin.Diagnostics](err)
	return len(ds) > 0 && !slices.ContainsFunc(ds, func(d plugin.Diagnostic) bool { return !alreadyExists.MatchString(d.Message()) })
}

func says(err error, words string) bool {
	ds, _ := errors.AsType[plugin.Diagnostics](err)
	return slices.ContainsFunc(ds, func(d plugin.Diagnostic) bool { return strings.Contains(d.Summary, words) })
}

// checkRequired does the checks that providers leave to Terraform's parser: required attributes
// and the number of blocks.
func checkRequired(b *tfschema.Block, at cty.Path, config cty.Value) (found plugin.Diagnostics) {
	if !present(config) {
		return nil
	}
	for f := range fields(b) {
		v := config.GetAttr(f.name)
		if problem := f.describeMissing(v); problem != "" {
			found = append(found, plugin.Diagnostic{Summary: problem, Path: at.GetAttr(f.name)})
		}
		if f.inner != nil {
			for path, object := range f.objects(at.GetAttr(f.name), v) {
				found = append(found, checkRequired(f.inner, path, object)...)
			}
		}
	}
	return found
}

func (f field) describeMissing(v cty.Value) string {
	switch {
	case f.required() && v.IsNull():
		return "a value is required"
	case f.block == nil || !f.nesting.IsCollection() || !present(v):
		return ""
	case int64(v.LengthInt()) < f.block.MinItems:
		return fmt.Sprintf("at least %d must be given", f.block.MinItems)
	case f.block.MaxItems > 0 && int64(v.LengthInt()) > f.block.MaxItems && v.IsWhollyKnown():
		return fmt.Sprintf("at most %d may be given", f.block.MaxItems)
	}
	return ""
}
