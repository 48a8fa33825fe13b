// Package crdgen is the crd generator: a CustomResourceDefinition for each kind.
package crdgen

import (
	"slices"
	"strings"

	"github.com/gobuffalo/flect"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
	"github.com/graft-k8s/graft/internal/gen/schema"
)

// Generate returns a file for each CRD.
func Generate(j *job.Job, options marker.Marker) (files []job.File) {
	for _, version := range options.Strings("crdVersions") {
		if err := job.OneOf("crd:crdVersions", version, "v1"); err != nil {
			j.Fail(diag.Pos{}, err)
		}
	}
	header := j.YAMLHeader(options)
	for _, c := range Build(j, schema.Options{
		AllowFloats: options.Bool("allowDangerousTypes"), IgnoreUnexported: options.Bool("ignoreUnexportedFields"),
		EmbeddedObjectMeta: options.Bool("generateEmbeddedObjectMeta"), MaxDescription: marker.Optional[int64](options, "maxDescLen"),
	}) {
		c.PreserveUnknownFields = marker.Optional[bool](options, "deprecatedV1beta1CompatibilityPreserveUnknownFields")
		files = append(files, job.File{Name: c.FileName(), Append: func(b []byte) []byte { return c.AppendYAML(append(b, header...)) }})
	}
	return files
}

// Build returns the CRDs of the job's roots. They are good only if the job has no errors afterwards.
func Build(j *job.Job, options schema.Options) (crds []*crd.CRD) {
	builder := schema.NewBuilder(j, options)
	owners := map[string]*gosource.Decl{}
	for _, k := range FindKinds(j) {
		c := buildKind(j, builder, k)
		if c == nil {
			continue
		}
		d := k.Versions[0].Decl
		if other := owners[c.Name()]; other != nil {
			j.Errorf(d.Place, "give one of them +kubebuilder:resource:path", "%s has the same plural, %s, as %s at %s", k.Name, c.Names.Plural, other.Name, other.Pos())
		}
		owners[c.Name()], crds = d, append(crds, c)
	}
	return crds
}

// buildKind returns nil if all versions are skipped.
func buildKind(j *job.Job, builder *schema.Builder, k *Kind) *crd.CRD {
	c := &crd.CRD{Group: k.Group, Scope: crd.Namespaced, Names: crd.Names{
		Kind: k.Name, ListKind: k.Name + "List", Singular: strings.ToLower(k.Name), Plural: strings.ToLower(flect.Pluralize(k.Name)),
	}}
	skipped := func(v Version) bool { return j.TypeMarkers(v.Decl).Has("kubebuilder:skipversion") }
	included := slices.DeleteFunc(slices.Clone(k.Versions), skipped)
	if len(included) == 0 {
		return nil
	}
	var settings []crd.Settings
	for _, v := range k.Versions {
		markers := j.TypeMarkers(v.Decl)
		storage := !skipped(v) && (len(included) == 1 || markers.Has("kubebuilder:storageversion"))
		if settings = append(settings, readSettings(j, markers, storage)...); !skipped(v) {
			version := crd.Version{Name: v.Name, Storage: storage, Schema: builder.Kind(v.Decl)}
			readVersion(j, markers, &version)
			c.Versions = append(c.Versions, version)
		}
	}
	j.Diagnostics.Add(c.Merge(settings)...)
	checkVersions(j, c, included)
	if len(included) > 1 {
		c.Conversion = readConversion(j, included)
	}
	return c
}
