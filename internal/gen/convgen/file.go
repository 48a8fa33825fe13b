package convgen

import (
	"cmp"
	"fmt"
	"go/format"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/gen/crdgen"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// file is the generated code of one package.
type file struct {
	job     *job.Job
	pkg     *gosource.Package
	model   *model
	used    usage
	imports *job.Imports

	version        string
	kinds, methods strings.Builder
	// hasOldest says that the package has the oldest version of a kind, and so gets the test.
	hasOldest bool

	variables     map[string]bool
	rules, shapes variables
	ruleNames     map[ruleKey]string
	shapeNames    map[string]string
	objectNames   map[*object]string
}

func newFile(j *job.Job, pkg *gosource.Package, m *model, used usage) *file {
	return &file{
		job: j, pkg: pkg, model: m, used: used, imports: job.NewImports(pkg), variables: map[string]bool{},
		ruleNames: map[ruleKey]string{}, shapeNames: map[string]string{}, objectNames: map[*object]string{},
	}
}

func (f *file) library() string {
	return f.imports.Prefer("github.com/graft-k8s/graft/conversion", "conversion")
}

func (f *file) add(s step, convertible bool) {
	if !s.isHub() {
		f.version, f.hasOldest = s.version().Name, f.hasOldest || s.index == 0
		f.addKind(s)
	}
	if convertible && !s.version().Decl.Alias() {
		f.addMethods(s)
	}
}

func (f *file) addKind(s step) {
	own, next := s.version(), s.next()
	if d := f.pkg.Lookup("Conversions"); d != nil {
		f.job.Errorf(d.Place, "rename the type", "the generated code needs the name Conversions")
	}
	r := &rules{file: f, oldVersion: own.Name, newVersion: next.Name, newPackage: next.Decl.Package()}
	library := f.library()
	rule := r.value(pair{old: f.model.kind(own.Decl), new: f.model.kind(next.Decl), site: site{at: own.Decl.Place}})

	versions := "[]" + library + ".Version{\n"
	for _, older := range s.Versions[:s.index] {
		versions += composite("Name", literal(older.Name)) + ",\n"
	}
	versions += f.versionOf(own, cmp.Or(rule, "new("+library+".Rule)"))
	if next == s.hub() {
		versions += f.versionOf(next, "") + "}"
	} else {
		pkg := next.Decl.Package()
		alias := f.imports.Prefer(pkg.Path, pkg.Name)
		versions = fmt.Sprintf("append(%s}, %s.Conversions.Versions(%q)...)", versions, alias, s.Name)
	}
	fmt.Fprintf(&f.kinds, "{Group: %q, Kind: %q, Storage: %q, Versions: %s},\n", s.Group, s.Name, s.storage, versions)
}

func (f *file) versionOf(v crdgen.Version, next string) string {
	return composite("Name", literal(v.Name), "Object", f.objectShape(f.model.kind(v.Decl).object), "Next", next,
		"New", "func() any { return new("+f.spell(v.Decl.Ref())+") }") + ",\n"
}

const convertibleMethods = `
// ConvertTo converts to the newest version, for controller-runtime.
func (in *KIND) ConvertTo(hub RUNTIME.Hub) error {
	out, _ := hub.(*HUB)
	return LIBRARY.ConvertObject(CONTEXT.Background(), Conversions, "KIND", in, OLD, out, NEW)
}

// ConvertFrom converts from the newest version, for controller-runtime.
func (out *KIND) ConvertFrom(hub RUNTIME.Hub) error {
	in, _ := hub.(*HUB)
	return LIBRARY.ConvertObject(CONTEXT.Background(), Conversions, "KIND", in, NEW, out, OLD)
}
`

func (f *file) addMethods(s step) {
	for _, name := range []string{"Hub", "ConvertTo", "ConvertFrom"} {
		if _, at, found := f.pkg.Func(s.Name, name, FileName); found && s.isHub() && name == "Hub" {
			return
		} else if found {
			f.job.Errorf(at, "delete it, or pass conversion:convertible=false",
				"%s has a method %s, but graft-gen writes the methods, with %s as the hub", s.Name, name, s.hub().Name)
		}
	}
	if s.isHub() {
		f.methods.WriteString("\n// Hub marks the version that controller-runtime converts through.\n")
		fmt.Fprintf(&f.methods, "func (*%s) Hub() {}\n", s.Name)
		return
	}
	f.methods.WriteString(strings.NewReplacer(
		"KIND", s.Name, "LIBRARY", f.library(), "HUB", f.spell(s.hub().Decl.Ref()),
		"RUNTIME", f.imports.Prefer("sigs.k8s.io/controller-runtime/pkg/conversion", "conversion"),
		"CONTEXT", f.imports.Prefer("context", "context"),
		"OLD", literal(s.version().Name), "NEW", literal(s.hub().Name),
	).Replace(convertibleMethods))
}

const fuzzTest = `
import "testing"

// FuzzConversions takes random objects to each other version and back, with edits and defaulting on the way.
// go test tries a thousand of each version, and go test -fuzz goes on from there.
func FuzzConversions(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		if err := Conversions.CheckRoundTrips(seed, 50); err != nil {
			t.Fatal(err)
		}
	})
}
`

func (f *file) finish(preamble string) (files []job.File) {
	body := f.methods.String()
	if f.kinds.Len() > 0 {
		library := f.library()
		body = fmt.Sprintf(`
// Conversions lead from this version of each kind to the later ones.
var Conversions = %[1]s.NewSet(%[2]q, convertibleKinds)
%[3]s
func convertibleKinds() []%[1]s.Kind {
%[4]s
%[5]s
return []%[1]s.Kind{
%[6]s}
}
`, library, f.version, body, f.rules.code(library+".Rule"), f.shapes.code(library+".Shape"), &f.kinds)
		body = "\nimport (\n" + f.imports.String() + "\n)\n" + body
	}
	if body != "" {
		files = append(files, f.format(FileName, preamble, body))
	}
	if f.hasOldest {
		files = append(files, f.format(TestFileName, preamble, fuzzTest))
	}
	return files
}

func (f *file) format(name, preamble, body string) job.File {
	code, err := format.Source([]byte(preamble + "\npackage " + f.pkg.Name + "\n" + body))
	if err != nil && f.job.Diagnostics.Err() == nil {
		f.job.Diagnostics.Errorf(diag.Pos{}, "conversion: the headerFile must hold only Go comments: %v", err)
	}
	return job.NewFile(name, f.pkg, code)
}
