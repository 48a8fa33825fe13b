// Package convgen is the conversion generator: the rules between the versions of each kind, from their Go types.
//
// Each version's package gets the rules that lead to the next version, so they are deleted with it. The newest version
// is the hub, and imports nothing.
package convgen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/crdgen"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
)

// The files that are generated. conversion-gen's has another name, so that its functions can be used beside them.
const (
	FileName     = "zz_generated.convert.go"
	TestFileName = "zz_generated.convert_test.go"
)

// kind has its versions in the order of their release.
type kind struct {
	*crdgen.Kind
	storage string
}

// step is one version of a kind, by its index.
type step struct {
	kind
	index int
}

func (s step) version() crdgen.Version { return s.Versions[s.index] }
func (s step) next() crdgen.Version    { return s.Versions[s.index+1] }
func (k kind) hub() crdgen.Version     { return k.Versions[len(k.Versions)-1] }
func (s step) isHub() bool             { return s.index == len(s.Versions)-1 }

// Generate returns the files of each package that has a version of a kind with several.
func Generate(j *job.Job, options marker.Marker) (files []job.File) {
	// The crd generator reports what is wrong with its own markers.
	crds := job.New(j.Roots, catalog.CRD)
	kinds := findKinds(crds)
	j.Diagnostics.Add(crds.Diagnostics...)

	types, used := newModel(j, crds), usage{}
	preamble := job.GoPreamble(j.DatedHeader(options))
	convertible := !options.Has("convertible") || options.Bool("convertible")
	for _, pkg := range j.Roots {
		f := newFile(j, pkg, types, used)
		for _, k := range kinds {
			isHere := func(v crdgen.Version) bool { return v.Decl.Package() == pkg }
			if i := slices.IndexFunc(k.Versions, isHere); i >= 0 {
				f.add(step{k, i}, convertible)
			}
		}
		files = append(files, f.finish(preamble)...)
	}
	used.reportOthers(j)
	return files
}

func findKinds(j *job.Job) (kinds []kind) {
	for _, k := range crdgen.FindKinds(j) {
		k.Versions = slices.DeleteFunc(k.Versions, func(v crdgen.Version) bool {
			return j.TypeMarkers(v.Decl).Has("kubebuilder:skipversion")
		})
		if len(k.Versions) < 2 {
			continue
		}
		slices.SortFunc(k.Versions, func(a, b crdgen.Version) int { return conversion.CompareVersions(a.Name, b.Name) })
		storage := slices.IndexFunc(k.Versions, func(v crdgen.Version) bool {
			return j.TypeMarkers(v.Decl).Has("kubebuilder:storageversion")
		})
		if storage < 0 {
			j.Errorf(k.Versions[0].Decl.Place, "mark one +kubebuilder:storageversion",
				"%s has %d versions, but no storage version", k.Name, len(k.Versions))
			continue
		}
		checkImports(j, k)
		kinds = append(kinds, kind{k, k.Versions[storage].Name})
	}
	return kinds
}

func checkImports(j *job.Job, k *crdgen.Kind) {
	for i, newer := range k.Versions {
		for _, older := range k.Versions[:i] {
			if newer.Decl.Package().Imports(older.Decl.Package().Path) {
				j.Errorf(newer.Decl.Place, "delete the conversions that were written by hand, or move what both use",
					"%s imports %s, whose generated conversions must import %[1]s", newer.Name, older.Name)
			}
		}
	}
}

// usage holds the markers that have had an effect, and each path that such a marker has found.
type usage map[use]bool

type use struct {
	at   gosource.Place
	path string
}

func (u usage) note(m *job.Marker, path string) { u[use{m.At, ""}], u[use{m.At, path}] = true, true }

// reportOthers comes last, as a type may be paired with several others, and a marker be meant for one of them.
// After an error, a marker may not have been reached, but a mistyped path may be that error's cause.
func (u usage) reportOthers(j *job.Job) {
	failed := j.Diagnostics.Err() != nil
	for _, m := range j.ParsedMarkers() {
		if !strings.HasPrefix(m.Name, catalog.Convert) || m.Name == catalog.ConvertSample ||
			m.Name == catalog.ConvertWebhook || !m.At.File.Package.Root {
			continue
		}
		var unknown string
		if m.Name == catalog.ConvertAdded || m.Name == catalog.ConvertRemoved {
			for _, path := range m.Strings("") {
				if !u[use{m.At, path}] {
					unknown = cmp.Or(unknown, path)
				}
			}
		}
		switch reached := u[use{m.At, ""}]; {
		case !reached && !failed:
			j.Warnf(m.At, "it belongs on the older of two versions that differ here, and both must be in paths",
				"+%s has no effect", m.Name)
		case reached && unknown != "":
			j.Warnf(m.At, "correct the path, or remove it", "+%s finds no field %s", m.Name, unknown)
		}
	}
}
