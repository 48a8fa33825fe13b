package conversion

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
)

// Func finishes a conversion that the built-in rules have begun. It reads the whole object as it was, and edits what
// the rules made of it. Of the metadata it may change the labels and annotations. It must give the same result every
// time, as it is also run to learn what a round trip would lose.
//
// An error refuses an object on its way to the storage version. In the other direction it would break every list of
// the kind, so there the rules' own result is served, with a warning. That needs the shapes of both versions: without
// them the error stands.
type Func func(from, to *Value) error

// Custom is a Func for one direction between two neighbouring versions.
type Custom struct {
	From, To string
	Func     Func
}

// Kind describes the versions of one kind.
type Kind struct {
	Group, Kind string
	// Versions are in the order of their release.
	Versions []Version
	// Storage names the storage version.
	Storage string
	// Custom conversions run in this order.
	Custom []Custom
	// OnFallback is told of each error that did not fail its conversion, such as a kept value that could not be put
	// back. By default they are warnings in slog's default logger.
	OnFallback func(error)
}

// Converter converts the objects of one kind. It is safe for concurrent use.
type Converter struct {
	kind    Kind
	storage int
	// shapes holds what is known of each version's whole objects.
	shapes []*Shape
	// defaults holds those parts of them that lead to a default.
	defaults []*Shape
	// up[i] leads from version i to the next, and down[i] back.
	up, down []*step
}

// NewConverter compiles the plans between neighbouring versions.
func NewConverter(k Kind) (*Converter, error) {
	c := &Converter{kind: k}
	c.storage = c.index(k.Storage)
	if c.storage < 0 {
		return nil, fmt.Errorf("%s.%s: the storage version %q is not one of its versions", k.Kind, k.Group, k.Storage)
	}
	rules := compiler{}
	for i, v := range k.Versions {
		c.shapes, c.defaults = append(c.shapes, v.shape()), append(c.defaults, v.Object.onlyDefaults())
		if i > 0 {
			c.addSteps(rules, k.Versions[i-1], v)
		}
	}
	for _, custom := range k.Custom {
		from, to := c.index(custom.From), c.index(custom.To)
		if from < 0 || to < 0 || from != to+1 && to != from+1 {
			return nil, fmt.Errorf("%s.%s: a custom conversion leads from %q to %q, "+
				"which are not neighbouring versions of it", k.Kind, k.Group, custom.From, custom.To)
		}
		s := c.step(from, to)
		s.custom = append(s.custom, custom.Func)
	}
	return c, nil
}

func (c *Converter) addSteps(rules compiler, older, newer Version) {
	next := older.Next
	if next == nil {
		next = &Rule{
			up:   compileStep(rules, older, newer, newer.Moves),
			down: compileStep(rules, newer, older, reverseMoves(newer.Moves)),
		}
	}
	stepTo := func(v Version, rules rule) *step {
		apiVersion := NewString(c.apiVersion(v.Name))
		return &step{apiVersion: apiVersion, rules: rules, typed: next.typed, copies: older.Next != nil}
	}
	c.up, c.down = append(c.up, stepTo(newer, next.up)), append(c.down, stepTo(older, next.down))
}

// GroupKind names the kind that c converts.
func (c *Converter) GroupKind() (group, kind string) { return c.kind.Group, c.kind.Kind }

func (c *Converter) apiVersion(version string) string { return c.kind.Group + "/" + version }

func (c *Converter) index(version string) int {
	return slices.IndexFunc(c.kind.Versions, func(v Version) bool { return v.Name == version })
}

func (c *Converter) step(from, to int) *step {
	if to > from {
		return c.up[from]
	}
	return c.down[to]
}

func (c *Converter) find(apiVersion string) (int, error) {
	if group, version, _ := strings.Cut(apiVersion, "/"); group == c.kind.Group {
		if i := c.index(version); i >= 0 {
			return i, nil
		}
	}
	return 0, fmt.Errorf("%s.%s has no version %q", c.kind.Kind, c.kind.Group, apiVersion)
}

// Convert edits an object into the given group/version. After an error the object is of no further use.
func (c *Converter) Convert(object *Value, apiVersion string) error {
	return c.ConvertWith(context.Background(), new(Parser), object, apiVersion)
}

// ConvertWith is Convert with a context for the author's typed functions. New values are made in the parser's memory,
// so the object is valid only until that next parses.
func (c *Converter) ConvertWith(ctx context.Context, parser *Parser, object *Value, apiVersion string) error {
	at, fromErr := c.find(object.Get("apiVersion").Text())
	end, toErr := c.find(apiVersion)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	for at != end {
		l := leg{Converter: c, object: object, from: at, to: at + 1}
		if end < at {
			l.to = at - 1
		}
		if err := l.convert(ctx, parser); err != nil {
			return l.describe(err)
		}
		at = l.to
	}
	return nil
}

func (c *Converter) warn(err error) {
	if c.kind.OnFallback == nil {
		slog.Warn("an object was not converted in full", "error", err)
		return
	}
	c.kind.OnFallback(err)
}
