package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/admit"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/webhook"
)

// handlers are a provider's two webhooks, and what has been set up in them.
type handlers struct {
	mu        sync.Mutex
	manager   manager.Manager
	validator *admit.Validator
	kinds     []*kind.Kind
	// converted holds the names of the CRDs that have several versions.
	converted []string
}

// SetupWebhookWithManager has the manager's webhook server convert and validate the kinds in scope.
// Call it on every replica before the manager starts. It needs no leader, no CRD and no other set-up call.
func (p *Provider) SetupWebhookWithManager(mgr manager.Manager, scope Scope) error {
	kinds, err := p.kinds(scope)
	if err != nil {
		return err
	}
	h := &p.handlers
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := p.serveWebhooks(mgr); err != nil {
		return fmt.Errorf("setting up the webhooks of provider %s: %w", p.Name(), err)
	}
	for _, k := range kinds {
		err := h.validator.Add(k)
		if err == nil && (len(k.Versions) > 1 || len(k.Settings.Conversions) > 0) {
			err = p.addConverter(k.Convertible(), len(k.Settings.Conversions) > 0)
		}
		if err != nil {
			return fmt.Errorf("setting up the webhooks of %s: %w", gvk(k), err)
		}
		h.kinds = append(h.kinds, k)
	}
	return nil
}

// serveWebhooks registers the handlers, the first time.
func (p *Provider) serveWebhooks(mgr manager.Manager) error {
	h, api := &p.handlers, p.project.API
	if h.manager != nil {
		if h.manager != mgr {
			return errors.New("they are set up with another manager")
		}
		return nil
	}
	objects, err := p.set.direct.join(p, mgr.GetConfig())
	if err != nil {
		return err
	}
	h.manager, h.validator = mgr, p.newValidator(objects)
	errs := []error{
		handle(mgr, api.ConversionPath(), &p.set.conversion),
		handle(mgr, admit.Path(api), h.validator.Handler()),
		handle(mgr, admit.Path(api)+"/", h.validator.Handler()),
	}
	for _, c := range api.Convertibles() {
		if c.TerraformName == "" {
			errs = append(errs, p.addConverter(c, false))
		}
	}
	return errors.Join(errs...)
}

func (p *Provider) newValidator(objects *cluster.Cluster) *admit.Validator {
	resolverOf := p.set.direct.resolverOf
	if p.project.Module == nil {
		previewer := reconcile.NewPreviewer(objects, p.reconcileOptions(resolverOf))
		return admit.NewValidator(p.pool, objects, resolverOf(p), replacedFields(previewer))
	}
	providers := map[string]*inputs.Resolver{}
	for source, needed := range p.needed() {
		providers[source] = resolverOf(needed)
	}
	return admit.NewModuleValidator(objects, resolverOf(p), providers)
}

// handle also works with controller-runtime's own server, which panics at a path that is taken.
func handle(mgr manager.Manager, path string, handler http.Handler) (err error) {
	if server, ok := mgr.GetWebhookServer().(*webhook.Server); ok {
		return server.Handle(path, handler)
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	mgr.GetWebhookServer().Register(path, handler)
	return nil
}

// lazyConverter is compiled for its first object, as most kinds of a large provider never have one.
type lazyConverter func() (*conversion.Converter, error)

func (l lazyConverter) Convert(object *conversion.Value, apiVersion string) error {
	converter, err := l()
	if err != nil {
		return err
	}
	return converter.Convert(object, apiVersion)
}

// addConverter compiles at once if asked to, so that a mistake in a custom conversion shows at set-up.
func (p *Provider) addConverter(c kind.Convertible, now bool) error {
	compile := sync.OnceValues(func() (*conversion.Converter, error) {
		k := c.Describe()
		k.OnFallback = func(err error) { p.options.Log.Error(err, "serving an object that could not be converted in full") }
		return conversion.NewConverter(k)
	})
	if now {
		if _, err := compile(); err != nil {
			return err
		}
	}
	p.handlers.converted = append(p.handlers.converted, c.Plural+"."+c.Group)
	return p.set.conversion.Add(schema.GroupKind{Group: c.Group, Kind: c.Kind}, lazyConverter(compile))
}

func (h *handlers) snapshot() (kinds []*kind.Kind, converted []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.kinds), slices.Clone(h.converted)
}

func (h *handlers) serving() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.validator != nil
}

func (h *handlers) trust(key string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.validator != nil {
		h.validator.Trust(key)
	}
}

func replacedFields(previewer *reconcile.Previewer) admit.Planner {
	return func(ctx context.Context, k *kind.Kind, object *managed.Object) (fields []string, err error) {
		preview, err := previewer.Preview(ctx, k, object)
		if err != nil {
			return nil, err
		}
		for _, change := range preview.Changes {
			if change.ForcesReplacement {
				fields = append(fields, "spec.forProvider."+change.Field)
			}
		}
		return fields, nil
	}
}

// CheckRoundTrips converts n random objects of each version of each kind to every other version and back,
// custom conversions included, and returns an error if anything is lost. Call it from a test.
func (p *Provider) CheckRoundTrips(ctx context.Context, seed uint64, n int) error {
	return p.project.API.CheckRoundTrips(ctx, seed, n)
}
