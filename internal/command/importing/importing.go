// Package importing brings existing resources into graft. For each it writes a released record, and a Secret
// of its sensitive inputs, to the cluster, and a manifest to a folder. It never changes a resource.
package importing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/command/importing/root"
	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/parallel"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
)

// Options are those of every way to import.
type Options struct {
	// Out is the folder for the manifests.
	Out    string
	DryRun bool
	// Configs choose provider configurations, each as NAME or BLOCK=NAME.
	Configs []string
	// Source is the configuration of a state, or nil.
	Source *root.Configuration
}

// importer is one run of the command.
type importer struct {
	*transfer.Workspace
	options Options
	configs configNames
	records *recordIndex
	// namespaceUID is that of the objects' namespace.
	namespaceUID types.UID
	// observeOnly makes manifests that neither change nor destroy.
	observeOnly bool
	// parts is of all resources that the import knows of.
	parts partIndex
	// partial says that some instances of the state are not included.
	partial bool
	// served are the module blocks whose modules graft serves.
	served map[string]*servedModule
	// calls are those of served modules. callAt has them by address, and named the items that expressions read.
	calls  []*item
	callAt map[string]*item
	named  map[expression.Name]*item
}

func newImporter(ctx context.Context, w *transfer.Workspace, o Options) (*importer, error) {
	configs, err := parseConfigNames(o.Configs)
	if err != nil {
		return nil, err
	}
	for _, p := range w.Providers {
		p.Resolver.ConfigChoice = "with --provider-config"
	}
	im := &importer{Workspace: w, options: o, configs: configs, served: map[string]*servedModule{}}
	im.callAt, im.named = map[string]*item{}, map[expression.Name]*item{}
	if err := im.checkNamespaces(ctx); err != nil {
		return nil, err
	}
	entries, err := w.Records(ctx)
	im.records = newRecordIndex(entries)
	return im, err
}

// item is one resource, as far as the import has come with it.
type item struct {
	transfer.Subject
	// label is how the report calls the resource: its address, or its type and name.
	label string
	name  string
	// instance is nil unless the resource comes from a state file.
	instance *statefile.Instance
	included bool
	configured
	// call is set for a call of a served module, and within for one of its resources.
	call   *call
	within *item
	// secretID is the ID that it was imported by, if that must not be shown.
	secretID string

	state          lifecycle.State
	deposed        []lifecycle.State
	tainted        bool
	sensitivePaths sensitivePaths
	dependencies   dependencies
	trial          lifecycle.Trial
	manifest       *manifest
	// prior is the value in the state file, and drifted names the fields in which the read differs from it.
	prior   cty.Value
	drifted []string
	// initial names the fields of the trial that count only for a create.
	initial []string
	// keep is destroy = false, and unimportable says that the provider does not take the ID for an import.
	keep, unimportable bool
	// recorded is the record that an earlier import of this resource left, or nil.
	recorded *record.Entry

	notes []string
	// err says why the resource is not taken. No later step sees such an item.
	err error
}

// skipError is a reason not to take a resource that is no fault.
type skipError struct{ error }

var errHeld = errors.New("graft already has it")

func heldBy(object record.Ref) error { return skipError{fmt.Errorf("%w, as %s", errHeld, object)} }

func (e skipError) Unwrap() error { return e.error }

func (im *importer) newItem(label, terraformName string, block statefile.ProviderConfig) *item {
	it := &item{label: label}
	var err error
	if it.Provider, it.Kind, err = im.Kind(terraformName); err != nil {
		it.err = skipError{err}
		return it
	}
	it.Screen = redact.NewScreen(it.Kind.SensitivePaths, nil)
	it.Config, it.err = im.configFor(it, block)
	return it
}

func (it *item) note(format string, args ...any) {
	it.notes = append(it.notes, fmt.Sprintf(format, args...))
}

func (it *item) left() bool {
	_, ok := errors.AsType[skipError](it.err)
	return ok
}

func (im *importer) ref(it *item) record.Ref {
	if it.within != nil {
		return im.ref(it.within).Named(it.name)
	}
	return inputs.ObjectRef(it.Kind, types.NamespacedName{Namespace: im.NamespaceOf(it.Kind), Name: it.name})
}

// taken returns the items that have not dropped out.
func taken(items []*item) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.err != nil })
}

// each takes the items one step further. A step's error ends only its own item.
func each(ctx context.Context, label string, items []*item, step func(context.Context, *item) error) error {
	items = taken(items)
	transfer.SortByConfig(items, func(it *item) record.Ref { return it.Config })
	// Steps look at other items, so none drops out until all have ended.
	errs, err := parallel.Map(ctx, items, func(it *item) (error, error) { return step(ctx, it), nil },
		parallel.Progress(label), parallel.Workers(transfer.Workers))
	for i := range errs {
		items[i].err = errs[i]
	}
	return err
}

// finish takes items that have a name and a state to the cluster and the folder. all has the resources, and also those
// that are not included.
func (im *importer) finish(ctx context.Context, items, all []*item) (*Report, error) {
	if im.options.Source == nil {
		im.parts = indexParts(all)
	}
	if err := each(ctx, "planning", items, im.findConfig); err != nil {
		return nil, err
	}
	im.joinParts()
	calls := slices.DeleteFunc(slices.Clone(im.calls), func(it *item) bool { return !it.included })
	if err := cmp.Or(each(ctx, "", calls, im.checkCall), checkImportable(ctx, items)); err != nil {
		return nil, err
	}
	items = append(items, calls...)
	for again := true; again; {
		again = im.joinParts()
		again = failDependants(items) || again
	}
	noteLeftReferents(all)
	// A manifest refers only to items that are taken, so none may drop out from here on.
	err := parallel.Each(ctx, taken(items), func(it *item) (err error) {
		if it.manifest, err = im.manifestOf(ctx, it); err != nil {
			return fmt.Errorf("%s: %w", it.label, err)
		}
		return nil
	}, parallel.Progress("writing manifests"))
	if err != nil {
		return nil, err
	}
	if err := im.write(ctx, taken(items)); err != nil {
		return nil, err
	}
	return im.report(items), nil
}
