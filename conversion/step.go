package conversion

import (
	"errors"
	"fmt"
	"slices"
)

// step leads from one version to its neighbour.
type step struct {
	apiVersion *Value
	// rules converts the whole object, and custom finishes that.
	rules  rule
	custom []Func
	// typed says that the rules hand the whole object to a function of the author's.
	typed bool
	// copies says that the rules leave their input as it is.
	copies bool
}

// compileStep derives the rules from the shapes of two versions.
func compileStep(c compiler, from, to Version, moves []Move) rule {
	if from.Object != nil {
		return c.compile(from.Object, to.Object, moves)
	}
	forProvider := c.compile(from.ForProvider, to.ForProvider, moves)
	initProvider := c.compile(from.InitProvider, to.InitProvider, moves)
	atProvider := c.compile(from.AtProvider, to.AtProvider, moves)
	config := c.compile(from.Config, to.Config, moves)
	var valuesFrom rule
	if from.filled() != nil {
		valuesFrom = eachItem(pathRule{from.filled(), to.filled(), moves}.convertSource)
	}
	return func(object *Value, r *run) *Value {
		spec := object.Get("spec")
		forProvider.applyTo(spec, "forProvider", r)
		initProvider.applyTo(spec, "initProvider", r)
		config.applyTo(spec, "config", r)
		valuesFrom.applyTo(spec, "valuesFrom", r)
		atProvider.applyTo(object.Get("status"), "atProvider", r)
		return object
	}
}

func (f rule) applyTo(holder *Value, key string, r *run) {
	if v := holder.Get(key); v != nil {
		holder.Set(key, f.apply(v, r))
	}
}

func (s *step) editsMetadata() bool { return s.typed || len(s.custom) > 0 }

// customError is the error of a Func, after which the object is as the rules left it.
type customError struct{ error }

func (e customError) Unwrap() error { return e.error }

// run reports whether the step back is sure to restore the object.
func (s *step) run(r *run, object *Value) (exact bool, err error) {
	var source *Value
	if len(s.custom) > 0 {
		source = object.Clone()
	}
	r.metadata, r.inexact, r.err = object.Get("metadata"), false, nil
	result := s.rules.apply(object, r)
	if s.typed && r.err == nil {
		r.err = adopt(object, result)
	} else if !s.typed {
		object.members = result.members
	}
	object.Set("apiVersion", s.apiVersion)
	if r.err != nil || len(s.custom) == 0 {
		return !r.inexact && r.err == nil, r.err
	}
	result = object.Clone()
	for _, f := range s.custom {
		if err := guarded(func() error { return f(source, result) }); err != nil {
			return false, customError{err}
		}
	}
	if err := adopt(object, result); err != nil {
		return false, customError{err}
	}
	return false, nil
}

// guarded turns a panic in the author's code into an error.
func guarded(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("a custom conversion panicked: %v", r)
		}
	}()
	return f()
}

// editableMetadata is all of the metadata that the API server lets a conversion change.
var editableMetadata = []string{"labels", "annotations"}

// adopt gives an object the result of an author's function. A result with no metadata at all leaves that as it is.
func adopt(object, result *Value) error {
	if result.Type() != Object {
		return errors.New("a custom conversion gave no object")
	}
	metadata := result.Get("metadata")
	given := !metadata.isZero()
	// A Go type leaves out the metadata that it does not know, which is no change.
	for key, value := range metadata.Members() {
		if !slices.Contains(editableMetadata, key) && diff(value, object.Get("metadata").Get(key)) != nil &&
			!value.isZero() {
			return fmt.Errorf("a custom conversion changed metadata.%s, "+
				"but may change only the labels and annotations", key)
		}
	}
	setContent(object, result, given)
	return nil
}

func isContent(m member) bool {
	return string(m.key) != "apiVersion" && string(m.key) != "kind" && string(m.key) != "metadata"
}

// content returns what a conversion may change of an object, sharing its values.
func content(object *Value, withMetadata bool) *Value {
	c := &Value{typ: Object, members: make([]member, 0, len(object.members))}
	for _, m := range object.members {
		if isContent(m) {
			c.members = append(c.members, m)
		}
	}
	if withMetadata {
		metadata := objectAt(c, "metadata")
		for _, key := range editableMetadata {
			metadata.Set(key, object.Get("metadata").Get(key))
		}
	}
	return c
}

// setContent is the reverse of content. It takes nothing else from c.
func setContent(object, c *Value, withMetadata bool) {
	object.members = append(slices.DeleteFunc(object.members, isContent), content(c, false).members...)
	for _, key := range editableMetadata {
		if value := c.Get("metadata").Get(key); withMetadata && (value != nil || object.Get("metadata") != nil) {
			objectAt(object, "metadata").Set(key, value)
		}
	}
}
