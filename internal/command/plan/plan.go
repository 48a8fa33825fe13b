// Package plan works out what applying manifests would do to the real resources. It only reads.
package plan

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// parallelism bounds the objects that are read or planned at once.
const parallelism = 10

// Options say what to plan.
type Options struct {
	// Paths are files and folders of manifests; "-" is standard input. With none, all objects of modules are planned.
	Paths []string
	// Namespace is that of the objects that name none.
	Namespace string
	// Prune, if not empty, selects by their labels the objects that are deleted unless the manifests have them.
	Prune string
	// Stored plans all objects that the cluster has of the providers' kinds, beside those of the manifests. A provider
	// configuration among the manifests then takes the place of the cluster's, and is not merged with it.
	Stored bool
}

// Run plans the manifests as the controllers with these options would, and gives their resolvers a source of its own.
// Faults in the files are its error; an object that cannot be planned has its own in its result.
func Run(
	ctx context.Context, cfg *rest.Config, recordsNamespace string, controllers []reconcile.Options, o Options,
) (*Plan, error) {
	selector, err := labels.Parse(o.Prune)
	if err != nil {
		return nil, fmt.Errorf("--prune takes a label selector such as app=shop: %w", err)
	}
	unwatched, err := cluster.New(cfg, recordsNamespace)
	if err != nil {
		return nil, err
	}
	defer unwatched.Close()
	var apis []*kind.API
	for _, c := range controllers {
		apis = append(apis, c.API)
	}
	var records errgroup.Group
	records.Go(func() error { return unwatched.Records.Load(ctx) })
	in, err := load(ctx, unwatched.Core.RESTClient(), apis, o)
	recordsErr := records.Wait()
	if apierrors.IsForbidden(recordsErr) && o.Prune == "" {
		// One who may not list the records still gets each object's own.
		recordsErr = nil
	}
	if err = cmp.Or(err, recordsErr); err == nil && o.Prune != "" {
		err = in.addPruned(ctx, unwatched, apis, selector)
	}
	if err != nil {
		return nil, err
	}
	if err := in.addStored(ctx, unwatched.Core.RESTClient(), apis, o); err != nil {
		return nil, err
	}
	in.addDependants(unwatched.Records, apis)

	p := newPlanner(unwatched, in, controllers)
	for _, previewer := range p.previewers {
		// A rehearsal shows what would happen with nobody asked.
		previewer.SupposesConsent = !o.Stored
	}
	err = previewAll(ctx, in.objects, func(ctx context.Context, obj *object) {
		p.preview(ctx, obj)
		in.noteInside(obj)
	})
	if err != nil {
		return nil, err
	}
	in.holdBlocked()
	p.previewDeletions(ctx, in)
	return in.plan(), nil
}

// planner previews objects of any provider.
type planner struct {
	cluster    *cluster.Cluster
	liveSource *liveSource
	previewers map[*kind.API]*reconcile.Previewer
	// successors holds the objects of a list by their spec.movedFrom.
	successors memo[tracked.List, map[string][]record.Ref]
}

func newPlanner(unwatched *cluster.Cluster, in *input, controllers []reconcile.Options) *planner {
	p := &planner{
		cluster: unwatched, liveSource: &liveSource{live: inputs.Live{Cluster: unwatched}},
		previewers: map[*kind.API]*reconcile.Previewer{},
	}
	var peers, peersToday inputs.Peers
	for _, c := range controllers {
		r := c.Resolver
		r.Source = overlay{p.liveSource, in}
		r.Current = &inputs.Resolver{API: r.API, Source: p.liveSource, Policy: r.Policy, Pool: r.Pool}
		peers.Add(r)
		peersToday.Add(r.Current)
	}
	// A module's previewer takes the resolvers of its providers as they are then.
	for _, c := range controllers {
		p.previewers[c.API] = reconcile.NewPreviewer(unwatched, c)
	}
	return p
}

// preview makes one try at an object. One outside the manifests is planned only if what it follows would change.
func (p *planner) preview(ctx context.Context, obj *object) {
	obj.preview, obj.err = nil, nil
	if obj.pruned {
		// Selectors may drop it.
		obj.changes = true
		return
	}
	if !obj.inManifests() && !obj.listed {
		if !obj.referentChanges() {
			return
		}
		obj.stored, obj.err = p.cluster.Objects(obj.kind).Fetch(ctx, obj.ref.Key())
		if obj.stored == nil || obj.stored.DeletionTimestamp != nil {
			return
		}
	}
	applied := cmp.Or(obj.manifest, obj.stored)
	obj.preview, obj.err = p.previewers[obj.api].PreviewOver(ctx, obj.kind, applied, obj.stored)
	obj.changes = obj.err == nil &&
		(obj.preview.Result.Pending || p.readsAnew(ctx, obj) || p.writesAnew(ctx, obj, applied))
}

// readsAnew says whether an object is a data source whose result is not the recorded one.
func (p *planner) readsAnew(ctx context.Context, obj *object) bool {
	if obj.kind.Mode != tfschema.Data {
		return false
	}
	recorded, _ := p.liveSource.Referent(ctx, obj.kind, obj.ref.Key()) // if it cannot be read, its dependants are planned
	return recorded == nil || recorded.State.IsNull() || !recorded.State.RawEquals(obj.preview.Result.State)
}

// writesAnew says whether the connection Secret of an object that others depend on would change.
func (p *planner) writesAnew(ctx context.Context, obj *object, applied *managed.Object) bool {
	if obj.preview.Connection == nil || p.cluster.Records.CountDependants(obj.ref) == 0 {
		return false
	}
	key, _ := connection.Key(applied)
	stored, err := p.liveSource.Secret(ctx, key)
	return err != nil || changedSecret(stored, obj.preview.Connection) != cty.NilVal
}
