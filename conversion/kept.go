package conversion

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Annotation holds what the object's version cannot hold of its other versions.
const Annotation = "graft.dev/conversion"

// keptFormat numbers the Annotation's layout. In format 1, a patch started at the spec.
const keptFormat = 2

// maxAnnotationBytes is the API server's limit for all annotations of an object.
const maxAnnotationBytes = 256 << 10

var (
	errOverflow = errors.New("what this version cannot hold of the spec does not fit into an annotation; " +
		"edit the object in its storage version")
	errStatusOverflow = errors.New("what this version cannot hold of the status does not fit into an annotation, " +
		"so a write in this version would drop it")
)

// kept is the content of the Annotation.
type kept struct {
	Format int `json:"format"`
	// Versions holds the patch to apply on entering each version.
	Versions map[string]*patch `json:"versions,omitempty"`
	// Overflow marks an object that is incomplete, and so must not be stored.
	Overflow bool `json:"overflow,omitempty"`

	// unreadable is set for a newer format, which is passed on untouched.
	unreadable bool
}

// takeKept removes the annotation from an object, unless it is unreadable.
func takeKept(object *Value) (kept, error) {
	metadata := object.Get("metadata")
	annotations := metadata.Get("annotations")
	annotation := annotations.Get(Annotation)
	if annotation == nil {
		return kept{}, nil
	}
	k, err := parseKept(annotation.Text())
	if err == nil {
		if annotations.Delete(Annotation); len(annotations.members) == 0 {
			metadata.Delete("annotations")
		}
	}
	return k, err
}

// parseKept takes a damaged annotation for an empty one, as any user can write it.
func parseKept(text string) (kept, error) {
	var k kept
	err := json.Unmarshal([]byte(text), &k)
	if k.Format > keptFormat {
		return kept{unreadable: true}, fmt.Errorf("the annotation %s has format %d, and this graft reads format %d; "+
			"use a newer graft", Annotation, k.Format, keptFormat)
	}
	if err != nil {
		return kept{}, nil
	}
	maps.DeleteFunc(k.Versions, func(_ string, p *patch) bool { return p == nil })
	if k.Format < keptFormat {
		for version, spec := range k.Versions {
			k.Versions[version] = &patch{Fields: map[string]*patch{"spec": spec}}
		}
	}
	return k, nil
}

func (k *kept) set(version string, p *patch) {
	if p == nil {
		delete(k.Versions, version)
		return
	}
	if k.Versions == nil {
		k.Versions = map[string]*patch{}
	}
	k.Versions[version] = p
}

// write stores the annotation, and returns an error for what does not fit. Too large an annotation would fail every
// list of the kind. So the status goes first, which a controller can rebuild. Then the rest gives way to the Overflow
// mark, or to nothing on the way to storage, which has every live field.
func (k kept) write(object *Value, inward bool) (err error) {
	text := k.encode()
	if text == "" {
		return nil
	}
	room := maxAnnotationBytes - len(Annotation)
	for key, value := range object.Get("metadata").Get("annotations").Members() {
		room -= len(key) + len(value.Text())
	}
	if len(text) > room {
		text, err = k.withoutStatus().encode(), errStatusOverflow
	}
	if len(text) > room {
		text, err = kept{Overflow: !inward}.encode(), errOverflow
	}
	if text != "" && len(text) <= room {
		objectAt(objectAt(object, "metadata"), "annotations").Set(Annotation, NewString(text))
	}
	return err
}

func (k kept) withoutStatus() kept {
	maps.DeleteFunc(k.Versions, func(_ string, p *patch) bool {
		delete(p.Fields, "status")
		return len(p.Fields) == 0
	})
	return k
}

// objectAt returns the object in a field, and makes it if need be.
func objectAt(holder *Value, key string) *Value {
	if holder.Get(key).Type() != Object {
		holder.Set(key, NewObject())
	}
	return holder.Get(key)
}

// encode returns "" if there is nothing to keep.
func (k kept) encode() string {
	if len(k.Versions) == 0 && !k.Overflow {
		return ""
	}
	k.Format = keptFormat
	text, _ := json.Marshal(k) // it holds only valid JSON
	return string(text)
}

// KeptFields returns the paths of the spec's values in an Annotation, each in the spelling of its own version. On an
// object in its reconcile version, these are the values that were given but do not reach the provider.
func KeptFields(annotation string) []string {
	k, _ := parseKept(annotation)
	var paths []string
	for p := range maps.Values(k.Versions) {
		paths = p.Fields["spec"].appendPaths(paths, "spec")
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// WithoutVersions returns an Annotation without what it keeps for retired versions, or "" if nothing is left.
// One that has no such values, or has a newer format, is returned as it is.
func WithoutVersions(annotation string, retired func(version string) bool) string {
	k, _ := parseKept(annotation)
	had := len(k.Versions)
	maps.DeleteFunc(k.Versions, func(version string, _ *patch) bool { return retired(version) })
	if len(k.Versions) == had {
		return annotation
	}
	return k.encode()
}
