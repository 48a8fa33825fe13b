package provider

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/controller/admit"
	"github.com/graft-k8s/graft/internal/controller/register"
)

// publisher keeps the webhooks of a set's providers registered.
type publisher struct {
	set       *Set
	registrar *register.Registrar
	endpoint  register.Endpoint
	cache     client.Reader
	certDir   string

	published   atomic.Bool
	noAdmission sync.Once
}

func (b *publisher) conversion(p *Provider, caBundle []byte) *apiextensionsv1.CustomResourceConversion {
	return b.endpoint.Conversion(p.project.API.ConversionPath(), caBundle)
}

// publish goes on without admission where graft is not allowed to register it.
func (b *publisher) publish(ctx context.Context, caBundle []byte) error {
	conversionErr := b.publishConversions(ctx, caBundle)
	err := b.publishAdmission(ctx, caBundle)
	if apierrors.IsForbidden(err) {
		b.noAdmission.Do(func() { b.set.options.Log.Info("objects are not validated at admission", "reason", err.Error()) })
		err = nil
	}
	if conversionErr == nil {
		b.published.Store(true)
	}
	return errors.Join(conversionErr, err)
}

func (b *publisher) publishConversions(ctx context.Context, caBundle []byte) error {
	var errs []error
	for _, p := range b.set.Providers() {
		_, converted := p.handlers.snapshot()
		errs = append(errs, b.registrar.Conversion(ctx, b.cache, converted, b.conversion(p, caBundle)))
	}
	return errors.Join(errs...)
}

// publishAdmission writes one configuration, with the webhooks of all providers.
func (b *publisher) publishAdmission(ctx context.Context, caBundle []byte) error {
	name := b.endpoint.Name()
	key, err := b.registrar.AdmissionKey(ctx, name)
	if err != nil {
		return err
	}
	var want *admissionv1.ValidatingWebhookConfiguration
	absent := b.set.size
	for _, p := range b.set.Providers() {
		kinds, _ := p.handlers.snapshot()
		if !p.handlers.serving() {
			continue
		}
		p.handlers.trust(key)
		api := p.project.API
		own := admit.Configuration(name, api, kinds, b.endpoint.ClientConfig(admit.Path(api)+"/"+key, caBundle))
		if absent--; want == nil {
			want = own
		} else {
			want.Webhooks = append(want.Webhooks, own.Webhooks...)
		}
	}
	if want == nil {
		return nil
	}
	// Another replica may be serving a provider that this one could not start.
	return b.registrar.Admission(ctx, want, absent > 0)
}

func (b *publisher) ready(*http.Request) error {
	if !b.published.Load() {
		return errors.New("the conversion webhook is not registered yet")
	}
	return nil
}

// NeedLeaderElection is false, as conversions must work before there is a leader.
func (*publisher) NeedLeaderElection() bool { return false }

// Start publishes the certificate folder's ca.crt. With graft's own certificates, the authority calls publish instead.
func (b *publisher) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		caBundle, err := os.ReadFile(filepath.Join(b.certDir, "ca.crt"))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			attempt, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			err = b.publish(attempt, caBundle)
		}
		if err != nil && ctx.Err() == nil {
			b.set.options.Log.Error(err, "registering the webhooks; trying again")
		}
	}, 5*time.Second)
	return nil
}
