// Package schema turns Go types and their markers into OpenAPI schemas: those that encoding/json implies.
package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// The limits of one kind's schema: how deeply named types nest, and how many schemas it holds when written out.
// etcd refuses a CRD long before either.
const (
	MaxDepth = 200
	MaxSize  = 500_000
)

const cutSuggestion = "mark the field +" + catalog.Validation + "Schemaless and +kubebuilder:pruning:PreserveUnknownFields"

// Options are the generators' options that shape a schema.
type Options struct {
	AllowFloats, IgnoreUnexported, EmbeddedObjectMeta bool
	// MaxDescription is in bytes; nil or a negative number is no limit.
	MaxDescription *int64
	// References leaves the named types of fields unexpanded (see Builder.Reference), and checks nothing.
	References bool
}

// Builder builds schemas, each named type's once. The results share subtrees and must not be changed.
type Builder struct {
	Options
	job  *job.Job
	done map[typeKey]built
	// open lists the named types being built, outermost first.
	open []typeKey
	// cut is the outermost of them at which a cycle was cut. What lies inside it depends on the way in, and is not cached.
	cut        int
	total      tally
	references map[*crd.Schema]*gosource.Type
	patterns   map[string]error
	// tagRules holds the CEL rules that tags have made.
	tagRules map[crd.Rule]tagRule
	// restrictedNames holds the schemas that tags have made for the names in an ObjectMeta.
	restrictedNames map[*crd.Schema]bool
}

type typeKey struct {
	decl *gosource.Decl
	args string
}

// tally counts what a schema holds, with shared subtrees counted each time.
type tally struct {
	schemas, errors int
	// emptiedMetadata counts the ObjectMetas that no warning has named yet.
	emptiedMetadata int
}

func (t tally) plus(u tally, sign int) tally {
	return tally{t.schemas + sign*u.schemas, t.errors + sign*u.errors, t.emptiedMetadata + sign*u.emptiedMetadata}
}

type built struct {
	schema *crd.Schema
	tally
}

// use is a place where a type is used: a field, a declaration, or the element of a list or map.
type use struct {
	doc     string
	markers job.Markers
	// decl is set for the right-hand side of a declaration.
	decl *gosource.Decl
	// top is set for a kind; embedded for an inlined field; quoted for a field with the tag option "string";
	// item for the element of a list, whose markers are the list's items markers.
	top, embedded, quoted, item bool
}

// preserves reports whether a marker keeps unknown fields here.
func (u use) preserves() bool {
	return slices.ContainsFunc(u.markers, func(m *job.Marker) bool { return keyword(m) == "PreserveUnknownFields" && isForItems(m) == u.item })
}

// NewBuilder returns a Builder that reports to j.
func NewBuilder(j *job.Job, options Options) *Builder {
	return &Builder{
		Options: options, job: j, cut: MaxDepth,
		done: map[typeKey]built{}, references: map[*crd.Schema]*gosource.Type{}, patterns: map[string]error{},
		tagRules: map[crd.Rule]tagRule{}, restrictedNames: map[*crd.Schema]bool{},
	}
}

// Kind returns the schema of a whole object.
func (b *Builder) Kind(d *gosource.Decl) *crd.Schema {
	b.total, b.open = tally{}, []typeKey{{decl: d}}
	s := *b.declaration(d.Ref(), true)
	if b.total.schemas > MaxSize {
		b.errorf(d.Place, cutSuggestion+" where the largest type is used", "the schema of %s has more than %d parts", d.Name, MaxSize)
		return &crd.Schema{}
	}
	if metadata := s.Properties["metadata"]; metadata != nil {
		s.Properties = withEntry(s.Properties, "metadata", b.kindMetadata(metadata))
	}
	if len(b.tagRules) > 0 {
		return b.withoutRefusedRules(d, &s, surroundings{values: 1})
	}
	return &s
}

// Definition returns the schema of a named type, for a Builder with References.
func (b *Builder) Definition(t *gosource.Type) *crd.Schema {
	b.total = tally{}
	return b.named(t, use{})
}

// Reference returns the named type that a schema stands for, or nil.
func (b *Builder) Reference(s *crd.Schema) *gosource.Type { return b.references[s] }

func (b *Builder) errorf(at gosource.Place, suggestion, format string, args ...any) {
	b.total.errors++
	b.job.Errorf(at, suggestion, format, args...)
}

func (b *Builder) fail(at gosource.Place, err error) {
	b.total.errors++
	b.job.Fail(at.Pos(), err)
}

// build returns the schema of a type at one of its uses.
func (b *Builder) build(t *gosource.Type, u use) *crd.Schema {
	b.total.schemas++
	s := &site{Schema: &crd.Schema{Description: u.doc}, use: u}
	switch t = t.Deref(); t.Kind {
	case gosource.Named:
		return b.reference(t, s)
	case gosource.Struct:
		return b.object(t, s)
	case gosource.Basic:
		b.basic(t, s.Schema)
	case gosource.Slice, gosource.Array:
		if t.Kind == gosource.Slice && IsByte(t.Elem) {
			s.Type, s.Format = "string", "byte"
		} else {
			s.Type, s.Items = "array", b.build(t.Elem, use{markers: u.itemMarkers(), item: true})
		}
	case gosource.Map:
		b.checkKey(t.Key)
		s.Type, s.AdditionalProperties = "object", b.build(t.Elem, use{})
	case gosource.Invalid:
		b.total.errors++
		b.job.Diagnostics.Add(*t.Problem)
		return s.Schema
	case gosource.Interface:
		b.errorf(t.Place, "use apiextensionsv1.JSON or runtime.RawExtension, or "+cutSuggestion, "the interface type %s has no schema", t)
		return s.Schema
	default:
		b.errorf(t.Place, `tag the field json:"-"`, "the type %s has no form in JSON", t)
		return s.Schema
	}
	s.quote()
	b.apply(s)
	b.fitFormat(s.Schema, t.Place)
	return s.Schema
}

// reference returns the schema of a use of a named type: the type's own, with the use's markers on top.
func (b *Builder) reference(t *gosource.Type, s *site) *crd.Schema {
	// Within its package, an alias of a named type is that type, without the alias's comments.
	if d := t.Decl(); t.Qualifier == "" && d.Alias() && d.Type().Kind == gosource.Named {
		if markers := b.job.TypeMarkers(d); slices.ContainsFunc(markers, shapesSchema) || len(b.job.TypeTags(d)) > 0 {
			b.job.Warnf(d.Place, "put them on the field", "the markers of the alias %s have no effect within its package", d.Name)
		}
		t = t.Definition()
	}
	s.named = t
	if b.References && s.decl == nil && !s.embedded {
		b.references[s.Schema], s.base = t, &crd.Schema{}
		b.apply(s)
		return s.Schema
	}
	if s.base = b.named(t, s.use); b.References && s.embedded {
		return s.base
	}
	s.quote()
	b.apply(s)
	if s.Type != "" && s.base.Type != "" && s.Type != s.base.Type {
		b.errorf(t.Place, "add +"+catalog.Validation+"Schemaless, or put the Type marker on the type", "the Type marker says %s, but %s has the type %s", s.Type, t, s.base.Type)
	}
	merged := *s.base
	merged.Description, merged.Title = cmp.Or(s.Description, merged.Description), cmp.Or(s.Title, merged.Title)
	merged.ExternalDocs = cmp.Or(s.ExternalDocs, merged.ExternalDocs)
	if s.Example != nil {
		merged.Example = s.Example
	}
	if len(s.markers) > 0 {
		b.warnOfHiddenEnum(s)
		merge(&merged, s.Schema)
		b.fitFormat(&merged, t.Place)
	}
	*s.Schema = merged
	return s.Schema
}

// named returns the schema of a named type itself.
func (b *Builder) named(t *gosource.Type, u use) *crd.Schema {
	key := typeKey{decl: t.Decl()}
	if len(t.Args) > 0 {
		key.args = t.ID()
	}
	if i := slices.Index(b.open, key); i >= 0 {
		return b.cycle(t, u, i)
	}
	if done, ok := b.done[key]; ok {
		b.total = b.total.plus(done.tally, 1)
		return done.schema
	}
	if len(b.open) >= MaxDepth {
		b.errorf(t.Place, cutSuggestion, "types nest more than %d deep", MaxDepth)
	}
	if len(b.open) >= MaxDepth || b.total.schemas > MaxSize {
		b.total.errors++
		return &crd.Schema{}
	}
	before, outerCut := b.total, b.cut
	b.open, b.cut = append(b.open, key), MaxDepth
	s := b.declaration(t, false)
	if b.open = b.open[:len(b.open)-1]; b.cut == MaxDepth {
		b.done[key] = built{s, b.total.plus(before, -1)}
	}
	if b.cut >= len(b.open) {
		b.cut = MaxDepth
	}
	b.cut = min(b.cut, outerCut)
	return s
}

// cycle handles a type that contains itself, which a schema cannot express.
func (b *Builder) cycle(t *gosource.Type, u use, start int) *crd.Schema {
	if u.preserves() {
		b.cut = min(b.cut, start)
		return &crd.Schema{}
	}
	var names []string
	for _, key := range b.open[start:] {
		names = append(names, key.decl.Name)
	}
	b.errorf(t.Place, "to cut the cycle, "+cutSuggestion, "a CRD cannot hold a recursive type: %s -> %s", strings.Join(names, " -> "), t.Name)
	return &crd.Schema{}
}

func (b *Builder) declaration(t *gosource.Type, top bool) *crd.Schema {
	d := t.Decl()
	if s := b.wellKnown(d); s != nil {
		return s
	}
	u := use{markers: b.job.TypeMarkers(d), decl: d, top: top}
	errors := b.total.errors
	s := b.selfMarshalling(t, u)
	if s == nil {
		b.warnOfLostMarshaler(t)
		u.doc = b.description(d.Comments().Doc)
		s = b.build(t.Definition(), u)
	}
	if b.References || b.total.errors > errors {
		return s
	}
	return b.withTags(b.withAlternatives(s, u.markers), b.job.TypeTags(d))
}
