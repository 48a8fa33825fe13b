// Package exporting writes graft's resources as a state file and a configuration for Terraform or OpenTofu.
// It only reads the cluster and the resources.
package exporting

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// The files of an export.
const (
	StateFile  = "terraform.tfstate"
	ConfigFile = "main.tf"
)

// resource is one record, as far as the export has come with it.
type resource struct {
	transfer.Subject
	record *record.Record
	// name is the resource block's.
	name string

	state   lifecycle.State
	deposed []lifecycle.State
	config  cty.Value
	// preventDestroy is set where the object protects its resource.
	preventDestroy bool

	links
	notes
	err error
}

// notes are what the report says of something that is exported.
type notes []string

func (r *resource) address() string { return r.Kind.TerraformName + "." + r.name }

func (n *notes) note(format string, args ...any) { *n = append(*n, fmt.Sprintf(format, args...)) }

// Run exports the records of the workspace's namespace into a folder.
func Run(ctx context.Context, w *transfer.Workspace, out string) (*transfer.Report, error) {
	entries, err := w.Records(ctx)
	if err != nil {
		return nil, err
	}
	report := &transfer.Report{}
	resources := choose(w, entries, report)
	calls := chooseCalls(ctx, w, entries, report)
	if len(resources)+len(calls)+len(report.Left)+len(report.Failed) == 0 {
		return nil, fmt.Errorf("namespace %s holds no record of a resource in namespace %s; --namespace names graft's own",
			w.Namespace, w.ObjectNamespace)
	}
	if resources, err = each(ctx, "reading", resources, report, (*resource).refresh); err != nil {
		return nil, err
	}
	resources = dropSuperseded(ctx, resources, entries, report)
	link(resources, calls)
	resources, err = each(ctx, "planning", resources, report, func(r *resource, ctx context.Context) error {
		return r.findConfig(ctx, w)
	})
	if err != nil || len(resources)+len(calls) == 0 {
		return report, err
	}
	link(resources, calls)
	files, err := render(ctx, resources, calls)
	if err != nil {
		return nil, err
	}
	for _, r := range resources {
		report.Take(r.record.Object.String(), r.address(), r.notes)
	}
	for _, c := range calls {
		report.Take(c.record.Object.String(), c.address(), c.notes)
	}
	return report, write(out, files)
}

// choose returns the resources to export, named and in order.
func choose(w *transfer.Workspace, entries []*record.Entry, report *transfer.Report) (resources []*resource) {
	slices.SortFunc(entries, func(a, b *record.Entry) int {
		return cmp.Or(cmp.Compare(a.Record.TerraformName, b.Record.TerraformName), cmp.Compare(a.Record.Object.Name, b.Record.Object.Name))
	})
	for _, e := range entries {
		rec := &e.Record
		p, k, err := w.Kind(rec.TerraformName)
		switch label := rec.Object.String(); {
		case e.Err != nil:
			report.Fail(e.Name, fmt.Sprintf("the record, which may be of this namespace, cannot be read, as %v", e.Err))
		case rec.Module != nil || rec.Object.IsInstance() && e.Name == rec.Object.RecordName():
		case !rec.Holds() || tfschema.ModeOf(rec.TerraformName) != tfschema.Managed || !inScope(w, rec.Object.Namespace, k):
		case err != nil:
			report.Leave(label, err.Error())
		case rec.Object.Group != k.Group || rec.Object.Kind != k.Kind:
			report.Leave(label, "its kind is not one that the given providers serve; pass the graft.yaml that the cluster runs with")
		case e.Name != rec.Object.RecordName():
			report.Leave(label+" ("+e.Name+")", "it is an extra record, and not the object's current one; see "+
				"`graft records list`")
		case !rec.Owner:
			report.Leave(label, "its object only observes the resource")
		case rec.State == nil || rec.Phase == record.Creating || rec.Phase == record.Updating:
			report.Fail(label, "an apply is under way, or its outcome is unknown; export again once the object is Ready")
		default:
			screen := redact.NewScreen(k.SensitivePaths, rec.Hidden)
			resources = append(resources, &resource{
				Subject: transfer.Subject{Provider: p, Kind: k, Config: rec.Config, Screen: screen}, record: rec,
			})
		}
	}
	nameResources(resources)
	return resources
}

// each takes the resources one step further, and returns those that are still to be exported.
func each(
	ctx context.Context, label string, resources []*resource, report *transfer.Report, step func(*resource, context.Context) error,
) ([]*resource, error) {
	byConfig := slices.Clone(resources)
	transfer.SortByConfig(byConfig, func(r *resource) record.Ref { return r.Config })
	err := parallel.Each(ctx, byConfig, func(r *resource) error {
		r.err = step(r, ctx)
		return nil
	}, parallel.Progress(label), parallel.Workers(transfer.Workers))
	return slices.DeleteFunc(resources, func(r *resource) bool {
		if r.err != nil {
			report.Fail(r.record.Object.String(), r.err.Error())
		}
		return r.err != nil
	}), err
}

// write never replaces a file: Terraform may have worked on that state since.
func write(dir string, files map[string][]byte) error {
	set := output.NewPrivate()
	defer set.Discard()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		old, err := os.ReadFile(path)
		if err == nil && !bytes.Equal(old, files[name]) {
			return fmt.Errorf("%s exists and differs from this export; move it, or write to another folder", path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := set.Add(path, files[name]); err != nil {
			return err
		}
	}
	_, err := set.Commit()
	return err
}

// inScope takes a nil kind for one that no given provider serves.
func inScope(w *transfer.Workspace, namespace string, k *kind.Kind) bool {
	if k != nil {
		return namespace == w.NamespaceOf(k)
	}
	return namespace == w.ObjectNamespace && !w.ClusterScoped || namespace == "" && w.ClusterScoped
}
