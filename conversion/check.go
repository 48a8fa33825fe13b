package conversion

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// CheckRoundTrips converts n random objects of each version to every other version and back. Between the two legs it
// also edits each object, fills in its defaults, and passes it through its Go type. It returns an error for the first
// object that cannot be converted, that loses a value or an edit, or that holds something on the way which the version
// has no place for. The same seed gives the same objects.
func (c *Converter) CheckRoundTrips(seed uint64, n int) error {
	random := rand.New(rand.NewPCG(seed, 0))
	quiet := *c
	quiet.kind.OnFallback = func(error) {} // edits to lists are expected to cause warnings
	for range n {
		for _, home := range c.kind.Versions {
			object := c.RandomObject(random, home.Name)
			for _, away := range c.kind.Versions {
				if away.Name == home.Name {
					continue
				}
				if err := (trip{&quiet, home, away, object}).check(random); err != nil {
					return fmt.Errorf("%s.%s from %s to %s and back: %w; the object was %s",
						c.kind.Kind, c.kind.Group, home.Name, away.Name, err, object)
				}
			}
		}
	}
	return nil
}

// trip is one object's way to another version and back.
type trip struct {
	*Converter
	home, away Version
	object     *Value
}

func (t trip) check(random *rand.Rand) error {
	there, err := t.convert(t.object, t.away)
	if err != nil {
		return err
	}
	return cmp.Or(t.checkUntouched(there), t.checkDefaulted(there), t.checkGoClient(), t.checkEdited(there, random))
}

// convert returns a copy in another version, as the API server would store it.
func (t trip) convert(object *Value, to Version) (*Value, error) {
	v := object.Clone()
	if err := t.Convert(v, t.apiVersion(to.Name)); err != nil {
		return nil, err
	}
	v = asStored(v)
	return v, to.check(v)
}

func (t trip) checkUntouched(there *Value) error {
	back, err := t.convert(there, t.home)
	if paths := differences(back, t.object); err == nil && len(paths) > 0 {
		return fmt.Errorf("%s came back changed", paths[0])
	}
	return err
}

// checkDefaulted lets defaults add values, but not change any.
func (t trip) checkDefaulted(there *Value) error {
	back, err := t.convert(t.away.Object.withDefaults(there), t.home)
	if err != nil {
		return err
	}
	comparison{back, back, t.object, t.home.Object}.diff().walk("", func(path string, leaf *patch) {
		if err == nil && (leaf.Order != nil || leaf.Value != nil) {
			err = fmt.Errorf("%s came back changed after defaulting", path)
		}
	})
	return err
}

// checkGoClient has a Go client read and write the object in each version, which adds and drops zero values.
func (t trip) checkGoClient() error {
	if t.home.New == nil || t.away.New == nil {
		return nil
	}
	start, err := t.home.throughGo(t.object)
	v := start
	for _, version := range []Version{t.away, t.home} {
		if err == nil {
			v, err = t.convert(v, version)
		}
		if err == nil {
			v, err = version.throughGo(v)
		}
	}
	if err != nil {
		return err
	}
	diff(content(v, false), content(start, false)).walk("", func(path string, leaf *patch) {
		if err == nil && (leaf.Order != nil || leaf.Value != nil) {
			err = fmt.Errorf("%s came back changed after a Go client wrote it", path)
		}
	})
	return err
}

// throughGo goes on until nothing changes, as leaving out an empty field may empty the struct around it.
func (v Version) throughGo(object *Value) (written *Value, err error) {
	for range maxRandomDepth {
		if written, err = v.rewrite(object); err != nil || diff(written, object) == nil {
			break
		}
		object = written
	}
	return written, err
}

func (v Version) rewrite(object *Value) (*Value, error) {
	typed := v.New()
	if err := object.Decode(typed); err != nil {
		return nil, fmt.Errorf("the Go type of %s cannot read it: %w", v.Name, err)
	}
	return ValueOf(typed)
}

// checkEdited wants an edit to last, and to change only what it would change if nothing had been kept.
func (t trip) checkEdited(there *Value, random *rand.Rand) error {
	edited := there.Clone()
	setContent(edited, newGenerator(random).edit(content(edited, false), t.shapes[t.index(t.away.Name)]), false)
	back, err := t.convert(edited, t.home)
	if err != nil {
		return fmt.Errorf("after the edit to %s: %w", edited, err)
	}
	again, err := t.convert(back, t.away)
	if err != nil {
		return err
	}
	if paths := differences(content(again, false), content(edited, false)); len(paths) > 0 {
		return fmt.Errorf("%s did not stay as edited in %s", paths[0], edited)
	}
	if len(t.kind.Versions) > 2 && distance(t.index(t.home.Name), t.index(t.away.Name)) > 1 {
		return nil // what is kept for a version in between also decides what the edit reaches
	}
	reach := differences(t.withoutKept(edited), t.withoutKept(there))
	for _, path := range differences(content(back, false), content(t.object, false)) {
		if !slices.ContainsFunc(reach, func(changed string) bool { return overlap(path, changed) }) {
			return fmt.Errorf("%s came back changed after an edit elsewhere, to %s", path, edited)
		}
	}
	return nil
}

func (t trip) withoutKept(object *Value) *Value {
	v := object.Clone()
	_, _ = takeKept(new(Parser), v)             // this program wrote it
	_ = t.Convert(v, t.apiVersion(t.home.Name)) // the same content has been converted before
	return content(v, false)
}

// overlap reports whether one path lies in the other, or both in one list, whose items may have moved.
func overlap(a, b string) bool {
	a, _, _ = strings.Cut(a, "[")
	b, _, _ = strings.Cut(b, "[")
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

func differences(got, want *Value) (paths []string) {
	diff(got, want).walk("", func(path string, _ *patch) { paths = append(paths, path) })
	return paths
}

// asStored sorts keys and spells numbers as the API server does.
func asStored(v *Value) *Value {
	if v.Type() == Number {
		return &Value{typ: Number, text: storedNumber(string(v.text))}
	}
	if v == nil || v.text != nil {
		return v
	}
	stored := &Value{typ: v.typ}
	for _, m := range v.members {
		stored.members = append(stored.members, member{m.key, asStored(m.value)})
	}
	slices.SortStableFunc(stored.members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	return stored
}

// check returns an error if the object holds a value that the API server would prune or refuse.
func (v Version) check(object *Value) error {
	misfit := func(path string, s *Shape, got *Value) error {
		if paths := differences(rule(s.fit).apply(got.Clone(), new(run)), got); len(paths) > 0 {
			return fmt.Errorf("%s has no place for the value at %s%s", v.Name, path, paths[0])
		}
		return nil
	}
	var err error
	for _, part := range v.parts() {
		err = cmp.Or(err, misfit("."+part.holder+"."+part.key, part.shape, object.Get(part.holder).Get(part.key)))
	}
	if v.Object != nil {
		err = cmp.Or(err, misfit("", v.Object, content(object, false)))
	}
	return err
}
