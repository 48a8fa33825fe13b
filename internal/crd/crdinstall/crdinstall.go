// Package crdinstall puts graft's CRDs into a cluster, unless that would lose data or take what is another's.
package crdinstall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/parallel"
)

// Options adjust Install.
type Options struct {
	// TakeOver allows changing CRDs that graft did not install. They are then graft's, and lose their owners.
	TakeOver bool
	// DropStatus lets stored fields of the status go. It is for kinds whose status has no versions, and is written anew.
	DropStatus bool
	// Conversion is put on every CRD that has several versions. Where it is nil, or has no CA bundle,
	// the cluster's webhook or bundle stays.
	Conversion *apiextensionsv1.CustomResourceConversion
	// Progress, if set, is called after each write, from several goroutines. With nothing to write it is never called.
	Progress func(done, total int)
}

const (
	parallelism = 16
	// maxReported bounds the errors of one call, as a whole provider tends to fail for one reason.
	maxReported = 10
)

var crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// Install creates or updates the CRDs and returns once the cluster serves them all.
// One that is being deleted is left to go.
// It checks every CRD before it writes any, and writes none that is unchanged. Several callers may run at once.
func Install(ctx context.Context, cfg *rest.Config, crds []*crd.CRD, o Options) error {
	in, err := newInstaller(cfg, o)
	if err != nil {
		return err
	}
	present, err := in.present(ctx)
	if err != nil {
		return err
	}
	crds = slices.DeleteFunc(slices.Clone(crds), func(c *crd.CRD) bool {
		return present[c.Name()] != nil && present[c.Name()].DeletionTimestamp != nil
	})
	steps, err := in.plan(ctx, crds, present)
	if err != nil {
		return err
	}
	var done atomic.Int64
	err = each(ctx, steps, func(_ int, s *step) error {
		if err := in.write(ctx, s); err != nil {
			return fmt.Errorf("installing CRD %s: %w", s.crd.Name(), err)
		}
		if o.Progress != nil {
			o.Progress(int(done.Add(1)), len(steps))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return in.awaitServed(ctx, crds)
}

type installer struct {
	Options
	crds      *apiextensionsclient.ApiextensionsV1Client
	metadata  metadata.Interface
	objects   dynamic.Interface
	discovery *discovery.DiscoveryClient
}

func newInstaller(cfg *rest.Config, o Options) (*installer, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.RateLimiter, cfg.WarningHandler = -1, nil, rest.NoWarnings{}
	in := &installer{Options: o}
	var errs [4]error
	in.crds, errs[0] = apiextensionsclient.NewForConfig(cfg)
	in.metadata, errs[1] = metadata.NewForConfig(cfg)
	in.objects, errs[2] = dynamic.NewForConfig(cfg)
	in.discovery, errs[3] = discovery.NewDiscoveryClientForConfig(cfg)
	return in, errors.Join(errs[:]...)
}

// step is one write: a creation, or with update set, an update.
type step struct {
	*wanted
	update *apiextensionsv1.CustomResourceDefinition
}

// present returns the metadata of the cluster's CRDs, by name.
func (in *installer) present(ctx context.Context) (map[string]*metav1.ObjectMeta, error) {
	list, err := in.metadata.Resource(crdResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the cluster's CRDs: %w", err)
	}
	present := make(map[string]*metav1.ObjectMeta, len(list.Items))
	for i := range list.Items {
		present[list.Items[i].Name] = &list.Items[i].ObjectMeta
	}
	return present, nil
}

func (in *installer) plan(ctx context.Context, crds []*crd.CRD, present map[string]*metav1.ObjectMeta) ([]*step, error) {
	steps := make([]*step, len(crds))
	err := each(ctx, crds, func(i int, c *crd.CRD) (err error) {
		w := want(c, in.Conversion)
		if meta := present[c.Name()]; meta == nil {
			steps[i] = &step{wanted: w}
		} else if !w.installedAs(meta) {
			steps[i], err = in.planOne(ctx, w)
			if err != nil {
				return fmt.Errorf("CRD %s: %w", c.Name(), err)
			}
		}
		return nil
	})
	return slices.DeleteFunc(steps, func(s *step) bool { return s == nil }), err
}

// planOne reads the CRD, and returns nil if there is nothing to write.
func (in *installer) planOne(ctx context.Context, w *wanted) (*step, error) {
	current, err := in.crds.CustomResourceDefinitions().Get(ctx, w.crd.Name(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &step{wanted: w}, nil
	}
	if err != nil || w.installedAs(&current.ObjectMeta) {
		return nil, err
	}
	next, err := w.over(current)
	if err != nil {
		return nil, err
	}
	if write, err := in.permit(ctx, current, next); err != nil || !write {
		return nil, err
	}
	return &step{wanted: w, update: next}, nil
}

// write plans again whenever another writer came first.
func (in *installer) write(ctx context.Context, s *step) error {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	backoff := retry.DefaultRetry
	backoff.Steps = 10
	stale := false
	return retry.OnError(backoff, raced, func() (err error) {
		if stale {
			s, err = in.planOne(ctx, s.wanted)
			if s == nil {
				return err
			}
		}
		stale = true
		request := in.crds.RESTClient().Post().Resource(crdResource.Resource)
		if s.update == nil {
			request.SetHeader("Content-Type", "application/json").Body(s.crd.AppendJSON(nil))
		} else {
			request.Verb("PUT").Name(s.update.Name).Body(s.update)
		}
		// The answer would otherwise repeat the whole CRD.
		request.SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
		return request.Param("fieldManager", fieldManager).Do(ctx).Error()
	})
}

// each runs do on the items in parallel, and stops starting more after maxReported errors.
func each[T any](ctx context.Context, items []T, do func(int, T) error) error {
	errs := make([]error, len(items))
	var failed atomic.Int64
	err := parallel.For(ctx, len(items), func(i int) error {
		if failed.Load() >= maxReported {
			return nil
		}
		errs[i] = do(i, items[i])
		if errs[i] != nil {
			failed.Add(1)
		}
		return nil
	}, parallel.Workers(parallelism))
	if err != nil {
		return err
	}
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) > maxReported {
		errs = append(errs[:maxReported], errors.New("and more"))
	}
	return errors.Join(errs...)
}
