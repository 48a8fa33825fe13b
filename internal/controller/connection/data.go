package connection

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// Request asks for the connection Secret of an object that wants one.
type Request struct {
	// Request needs its Kind, Object, Screen and Track.
	inputs.Request
	Resolver   *inputs.Resolver
	RecordName string
	State      cty.Value
	// SecretAttributes is that of the object's inputs.
	SecretAttributes []string
}

// Data is what a connection Secret is to hold.
type Data struct {
	// Values are strings. They are unknown where the state is.
	Values map[string]cty.Value
	// Exact is set if the Secret is to have no other key.
	Exact bool
	// Incomplete is set if what is unknown in the state may add further keys.
	Incomplete bool
	// withheld are the usual keys that would hold another object's secret.
	withheld []string
}

// Data returns the keys that the spec asks for, or else the usual ones.
func (r Request) Data(ctx context.Context) (Data, error) {
	if shape := r.Object.Spec.ConnectionSecret; shape == nil || len(shape.Data) == 0 {
		return r.usualData()
	}
	values, err := r.Resolver.ConnectionData(ctx, r.Request, r.State)
	if _, missing := errors.AsType[*inputs.Unavailable](err); missing {
		err = problem.New(managed.ReasonInputUnavailable, "%v", err)
	} else if inputs.IsFault(err) {
		err = problem.New(managed.ReasonInvalidSpec, "%v", err)
	}
	return Data{Values: values, Exact: true}, err
}

func (r Request) usualData() (Data, error) {
	details, err := r.Kind.ConnectionDetails(r.State)
	data := Data{Values: make(map[string]cty.Value, len(details))}
	borrowed := r.borrowedValues()
	for key, detail := range details {
		if text := string(detail); strings.HasPrefix(key, "attribute.") && borrowed(text) {
			data.withheld = append(data.withheld, key)
		} else {
			data.Values[key] = cty.StringVal(text)
		}
	}
	unknown, incomplete := r.Kind.UnknownDetails(r.State)
	for _, key := range unknown {
		data.Values[key] = cty.UnknownVal(cty.String)
	}
	data.Incomplete = incomplete
	return data, err
}

// borrowedValues returns a test for text that holds what the state has in its borrowed attributes.
// The state's values count, and not the inputs: an earlier secret stays there while its change is held back.
func (r Request) borrowedValues() func(string) bool {
	var secrets redact.Set
	exact := map[string]bool{}
	if len(r.SecretAttributes) > 0 {
		borrowed := redact.NewScreen(nil, r.SecretAttributes)
		for path, leaf := range cty.DeepValues(r.State) {
			if text, ok := redact.Leaf(leaf); ok && borrowed.Covers(path) {
				secrets.Add(text)
				exact[text] = true
			}
		}
	}
	return func(text string) bool { return exact[text] || secrets.Reveals(text) }
}

// Over returns, as a map of strings, what a Secret holds once the data is written over what is present there.
// It returns cty.NilVal if that changes nothing. present is nil for a Secret that does not exist.
func (d *Data) Over(present map[string][]byte) cty.Value {
	if d.Incomplete {
		return cty.UnknownVal(cty.Map(cty.String))
	}
	before, after := map[string]cty.Value{}, map[string]cty.Value{}
	for key, value := range present {
		before[key] = cty.StringVal(string(value))
	}
	if !d.Exact {
		maps.Copy(after, before)
	}
	maps.Copy(after, d.Values)
	switch {
	case present != nil && maps.EqualFunc(before, after, cty.Value.RawEquals):
		return cty.NilVal
	case len(after) == 0:
		return cty.MapValEmpty(cty.String)
	}
	return cty.MapVal(after)
}
