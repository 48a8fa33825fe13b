package conversion

import (
	"bytes"
	"errors"
	"fmt"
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
	// versions holds the patch to apply on entering each version.
	versions patchList
	// overflow marks an object that is incomplete, and so must not be stored.
	overflow bool

	// unreadable is set for a newer format, which is passed on untouched.
	unreadable bool
}

// takeKept removes the annotation from an object, unless it is unreadable.
func takeKept(parser *Parser, object *Value) (kept, error) {
	metadata := object.Get("metadata")
	annotations := metadata.Get("annotations")
	annotation := annotations.Get(Annotation)
	if annotation == nil {
		return kept{}, nil
	}
	var text []byte
	if annotation.typ == String {
		text = unquoteBytes(annotation.text)
	}
	k, err := parseKept(parser, text)
	if err == nil {
		if annotations.Delete(Annotation); len(annotations.members) == 0 {
			metadata.Delete("annotations")
		}
	}
	return k, err
}

// parseKept takes a damaged annotation for an empty one, as any user can write it.
func parseKept(parser *Parser, text []byte) (kept, error) {
	v, _ := parser.parseMore(text)
	format := v.Get("format").integer()
	if format > keptFormat {
		return kept{unreadable: true}, fmt.Errorf("the annotation %s has format %d, and this graft reads format %d; "+
			"use a newer graft", Annotation, format, keptFormat)
	}
	k := kept{versions: readPatches(v.Get("versions")), overflow: v.Get("overflow").isTrue()}
	if format < keptFormat {
		for i, spec := range k.versions {
			k.versions[i].patch = &patch{Fields: patchList{{[]byte("spec"), spec.patch}}}
		}
	}
	return k, nil
}

func (k *kept) set(version string, p *patch) {
	if k.versions = k.versions.without(func(key string) bool { return key == version }); p != nil {
		k.versions = append(k.versions, keyedPatch{[]byte(version), p})
		slices.SortFunc(k.versions, func(a, b keyedPatch) int { return bytes.Compare(a.key, b.key) })
	}
}

// write stores the annotation, and returns an error for what does not fit. Too large an annotation would fail every
// list of the kind. So the status goes first, which a controller can rebuild. Then the rest gives way to the overflow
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
		text, err = kept{overflow: !inward}.encode(), errOverflow
	}
	if text != "" && len(text) <= room {
		objectAt(objectAt(object, "metadata"), "annotations").Set(Annotation, NewString(text))
	}
	return err
}

func (k kept) withoutStatus() kept {
	k.versions = slices.DeleteFunc(k.versions, func(p keyedPatch) bool {
		p.Fields = p.Fields.without(func(key string) bool { return key == "status" })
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
	if len(k.versions) == 0 && !k.overflow {
		return ""
	}
	return string(k.appendJSON(make([]byte, 0, 512)))
}

// KeptFields returns the paths of the spec's values in an Annotation, each in the spelling of its own version. On an
// object in its reconcile version, these are the values that were given but do not reach the provider.
func KeptFields(annotation string) []string {
	k, _ := parseKept(new(Parser), []byte(annotation))
	var paths []string
	for _, p := range k.versions {
		paths = p.Fields.get("spec").appendPaths(paths, "spec")
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// WithoutVersions returns an Annotation without what it keeps for retired versions, or "" if nothing is left.
// One that has no such values, or has a newer format, is returned as it is.
func WithoutVersions(annotation string, retired func(version string) bool) string {
	k, _ := parseKept(new(Parser), []byte(annotation))
	had := len(k.versions)
	if k.versions = k.versions.without(retired); len(k.versions) == had {
		return annotation
	}
	return k.encode()
}
