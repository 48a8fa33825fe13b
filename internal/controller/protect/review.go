package protect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// review removes the finalizers that no resource needs, and puts back those that were taken off.
func (p *Protector) review(ctx context.Context) error {
	p.holds.beginReview()
	lost, complete := p.lostUsers()
	if !complete {
		p.Request()
		return nil
	}
	needed := map[tracked.Input]bool{}
	var errs []error
	for _, k := range p.resolver.API.Configs {
		configs := p.cluster.Configs(k)
		if !configs.HasSynced() {
			return fmt.Errorf("%s is not served yet", k.Kind)
		}
		for _, obj := range mirror.Sorted(configs.All()) {
			needs := func(input tracked.Input) { needed[input] = true }
			errs = append(errs, p.reviewConfig(ctx, k, obj, lost.Has(inputs.ConfigRef(k, mirror.Key(obj))), needs))
		}
	}
	unheld := func(stub *mirror.Stub) bool { return !slices.Contains(stub.Finalizers, p.secretFinalizer) }
	for _, stub := range mirror.Sorted(slices.DeleteFunc(p.cluster.Secrets.Mirror.All(), unheld)) {
		if key := mirror.Key(stub); !needed[tracked.Object(inputs.SecretRef(key))] {
			errs = append(errs, p.release(inputs.SecretRef(key), func() error {
				return p.patchSecret(ctx, key, "$deleteFromPrimitiveList/finalizers")
			}))
		}
	}
	errs = append(errs, p.reviewConfigMaps(ctx, func(key types.NamespacedName) bool {
		return needed[tracked.Object(inputs.ConfigMapRef(key))]
	}))
	return errors.Join(errs...)
}

// reviewConfig tells needs of the configuration's inputs. One that is broken needs those that it names.
// lost says that it has a user whose record is lost.
func (p *Protector) reviewConfig(
	ctx context.Context, k *kind.ConfigKind, obj *managed.Config, lost bool, needs inputs.Track,
) error {
	marked, err := p.markLost(ctx, k, obj, lost)
	if err == nil {
		obj = marked
	}
	return errors.Join(err, p.reviewUse(ctx, k, obj, lost || slices.ContainsFunc(obj.Finalizers, isLostFinalizer), needs))
}

func (p *Protector) reviewUse(
	ctx context.Context, k *kind.ConfigKind, obj *managed.Config, lost bool, needs inputs.Track,
) error {
	ref := inputs.ConfigRef(k, mirror.Key(obj))
	if p.cluster.Records.Users(ref) == 0 && !lost {
		if !meta.FinalizerExists(obj, configFinalizer) {
			return nil
		}
		others := slices.DeleteFunc(slices.Clone(obj.Finalizers), func(f string) bool { return f == configFinalizer })
		return p.release(ref, func() error {
			_, err := p.cluster.Configs(k).Edit(ctx, obj, managed.Edit{Finalizers: others})
			return err
		})
	}
	config, err := p.resolver.Config(ctx, ref, needs)
	if err == nil {
		return p.protect(ctx, config, true)
	}
	for _, key := range inputs.NamedSecrets(k, obj) {
		needs(tracked.Object(inputs.SecretRef(key)))
	}
	return nil
}

// release takes a finalizer off with remove, unless a reconcile has held its object since the review began.
func (p *Protector) release(ref record.Ref, remove func() error) error {
	done, free := p.holds.beginRelease(ref)
	if !free {
		p.Request()
		return nil
	}
	defer done()
	if err := remove(); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
