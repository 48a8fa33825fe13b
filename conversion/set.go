package conversion

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Set holds the conversions that graft-gen has written for one package of Go types, which is one version of a group.
// They lead from that version to each later one, and are compiled on first use.
type Set struct {
	version    string
	converters func() []*Converter
}

// NewSet is for generated code. It panics on first use if NewConverter refuses a kind.
func NewSet(version string, kinds func() []Kind) *Set {
	return &Set{version, sync.OnceValue(func() (converters []*Converter) {
		for _, k := range kinds() {
			c, err := NewConverter(k)
			if err != nil {
				panic(err)
			}
			converters = append(converters, c)
		}
		return converters
	})}
}

// Converters returns one for each kind whose oldest version this is. The other kinds are in an older package's Set.
func (s *Set) Converters() (converters []*Converter) {
	for _, c := range s.converters() {
		if c.index(s.version) == 0 {
			converters = append(converters, c)
		}
	}
	return converters
}

// Versions returns this version of a kind and the later ones, for the Set of the version before.
func (s *Set) Versions(kind string) []Version {
	c := s.converter(kind)
	return c.kind.Versions[c.index(s.version):]
}

func (s *Set) converter(kind string) *Converter {
	for _, c := range s.converters() {
		if c.kind.Kind == kind {
			return c
		}
	}
	panic(fmt.Sprintf("conversion: %s has no conversions for the kind %s; generate them again", s.version, kind))
}

// ConvertObject converts a Go object of a kind from one version to another. It leaves src alone and overwrites dst.
func ConvertObject[Dst any](ctx context.Context, s *Set, kind string, src any, from string, dst *Dst, to string) error {
	c := s.converter(kind)
	object, err := ValueOf(src)
	if err != nil || object.Type() != Object || dst == nil {
		return errors.Join(err, fmt.Errorf("cannot convert this %T to this %T", src, dst))
	}
	object.Set("apiVersion", NewString(c.apiVersion(from)))
	object.Set("kind", NewString(kind))
	if err := c.ConvertWith(ctx, new(Parser), object, c.apiVersion(to)); err != nil {
		return err
	}
	var empty Dst
	*dst = empty
	return object.Decode(dst)
}

// CheckRoundTrips runs Converter.CheckRoundTrips for each of the Converters.
func (s *Set) CheckRoundTrips(seed uint64, n int) (err error) {
	for _, c := range s.Converters() {
		err = errors.Join(err, c.CheckRoundTrips(seed, n))
	}
	return err
}
