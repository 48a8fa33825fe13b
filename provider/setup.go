package provider

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Setup has the manager's leader reconcile the kinds in scope, whose CRDs must be installed.
// It registers no webhook: that is SetupWebhookWithManager's job, on every replica.
func (p *Provider) Setup(mgr manager.Manager, scope Scope) error {
	kinds, err := p.kinds(scope)
	if err != nil {
		return err
	}
	for _, k := range kinds {
		_, err := mgr.GetRESTMapper().RESTMapping(gvk(k).GroupKind(), k.Reconcile.Name)
		if meta.IsNoMatchError(err) {
			err = errors.New("the cluster does not serve it; install its CRD, or wait for that with --gated (SetupGated)")
		}
		if err != nil {
			return fmt.Errorf("setting up %s: %w", gvk(k), err)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.attach(mgr); err != nil {
		return err
	}
	for _, k := range kinds {
		p.controllers.Watch(k)
	}
	return nil
}

// SetupGated is Setup for kinds whose CRDs come and go: each is reconciled while its CRD is established.
func (p *Provider) SetupGated(mgr manager.Manager, scope Scope) error {
	kinds, err := p.kinds(scope)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.attach(mgr); err != nil {
		return err
	}
	if p.gate == nil {
		if p.gate, err = newGate(mgr, p.controllers, p.options.Log); err != nil {
			return err
		}
	}
	p.gate.add(kinds)
	return nil
}

// attach adds the provider's one controller to the manager, the first time.
func (p *Provider) attach(mgr manager.Manager) error {
	if p.manager != nil && p.manager != mgr {
		return fmt.Errorf("provider %s is set up with another manager", p.Name())
	}
	if p.controllers != nil {
		return nil
	}
	shared, err := p.set.watched.join(p, mgr.GetConfig())
	if err != nil {
		return err
	}
	pools := poolsOf(append(slices.Collect(maps.Values(p.needed())), p)...)
	p.manager, p.controllers = mgr, newControllers(shared, pools, p.reconcileOptions(p.set.watched.resolverOf))
	return mgr.Add(leader{p, mgr.GetConfig()})
}
