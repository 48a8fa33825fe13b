package gen

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/gen/admission"
	"github.com/graft-k8s/graft/internal/gen/applyconfig"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/convgen"
	"github.com/graft-k8s/graft/internal/gen/crdgen"
	"github.com/graft-k8s/graft/internal/gen/deepcopy"
	"github.com/graft-k8s/graft/internal/gen/docs"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
	"github.com/graft-k8s/graft/internal/gen/rbac"
	"github.com/graft-k8s/graft/internal/gen/schemapatch"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/parallel"
)

var generators = map[string]func(*job.Job, marker.Marker) []job.File{
	catalog.CRD:                crdgen.Generate,
	catalog.Object:             deepcopy.Generate,
	catalog.Conversion:         convgen.Generate,
	catalog.Webhook:            admission.Generate,
	catalog.RBAC:               rbac.Generate,
	catalog.SchemaPatch:        schemapatch.Generate,
	catalog.ApplyConfiguration: applyconfig.Generate,
	catalog.Docs:               docs.Generate,
}

// bufferSize holds nearly any file. Pages that are never written cost nothing, while growing costs several copies.
const bufferSize = 2 << 20

// Run generates, and returns all warnings and errors, sorted. If there is an error it has written nothing.
// With Verify, the diff of stale files goes to stdout.
func (c *Command) Run(stdout io.Writer) diag.List {
	if len(c.generators) == 0 {
		return diag.List{{Message: "no generator is named", Suggestion: "try graft-gen crd object paths=./..., or graft-gen --help"}}
	}
	paths := c.paths
	if len(paths) == 0 {
		paths = []string{"."}
	}
	roots, err := gosource.Load(gosource.Config{Tags: c.Tags, Output: deepcopy.FileName}, paths...)
	j := job.New(roots, c.Generators()...)
	j.CheckMarkers(c.AllowUnknownMarkers)
	if problems, failed := errors.AsType[diag.List](err); failed {
		// With files missing, the generators would report errors that are not there.
		return append(problems, j.Diagnostics...).Sorted()
	}
	if len(roots) == 0 {
		j.Diagnostics.Warnf(diag.Pos{}, "the paths match no Go package")
	}
	var files []placed
	for _, options := range c.generators {
		files = append(files, c.place(j, options.Name, generators[options.Name](j, options))...)
	}
	if j.Diagnostics.Err() == nil {
		if err := c.write(j, files, stdout); err != nil {
			j.Fail(diag.Pos{}, err)
		}
	}
	return j.Diagnostics.Sorted()
}

func (c *Command) write(j *job.Job, files []placed, stdout io.Writer) error {
	set := output.New()
	if c.Verify {
		set = output.NewVerifier()
	}
	defer set.Discard()
	if err := stage(set, slices.DeleteFunc(slices.Clone(files), func(f placed) bool { return f.path == "" })); err != nil {
		return err
	}
	if c.Verify {
		for _, path := range c.leftovers(j, set) {
			j.Diagnostics.Add(diag.Diagnostic{
				Pos: diag.Pos{File: path}, Message: "this file is no longer generated", Suggestion: "delete it",
			})
		}
	}
	_, err := set.Commit()
	if stale, ok := errors.AsType[*output.StaleError](err); ok {
		_, err := io.WriteString(stdout, stale.Diff)
		return cmp.Or[error](err, diag.Diagnostic{Message: stale.Error(), Suggestion: "run the command without --verify"})
	}
	buffer := make([]byte, 0, bufferSize)
	for _, f := range files {
		if f.path == "" && err == nil {
			buffer = f.Append(buffer[:0])
			_, err = stdout.Write(buffer)
		}
	}
	return err
}

// stage renders files in parallel, into buffers that are reused.
func stage(set *output.Set, files []placed) error {
	buffers := sync.Pool{New: func() any { return new(make([]byte, 0, bufferSize)) }}
	return parallel.Each(context.Background(), files, func(f placed) error {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		*buffer = f.Append((*buffer)[:0])
		if f.Marked {
			return set.AddGenerated(f.path, *buffer)
		}
		return set.Add(f.path, *buffer)
	})
}
