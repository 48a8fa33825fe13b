package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

// AuthorityOptions configures an Authority. Secrets, Name and Hosts are required.
type AuthorityOptions struct {
	// Secrets is a client for the namespace that holds the Secret of this Name.
	Secrets typedcorev1.SecretInterface
	Name    string
	// Hosts are the DNS names and IP addresses by which the API server reaches this replica.
	Hosts []string
	// Publish makes the API server trust a bundle. Every replica calls it at every Interval, so it should be
	// cheap when nothing has changed. A rotation waits until it succeeds.
	Publish func(ctx context.Context, caBundle []byte) error
	// Lifetime is that of each certificate, by default a year. A rotation begins after two thirds of it.
	Lifetime time.Duration
	// Interval is how often the Secret is read, by default 5 s.
	Interval time.Duration
}

// How many intervals a bundle must have been published before a rotation moves on. The first leaves
// every API server time to see the new authority, the second every replica to stop using the old one.
const (
	promoteAfter = 3
	retireAfter  = 120
)

// Authority makes serving certificates. Replicas share a certificate authority through a Secret, and each
// signs its own certificate with it. A new authority is trusted before it is used and the old one for
// a while after, so a rotation fails no request. Deleting the Secret begins one.
type Authority struct {
	options AuthorityOptions
	serving atomic.Pointer[tls.Certificate]

	mu   sync.Mutex
	keys keyring
	// published is when this replica first published the present keys; its own clock is the only one it trusts.
	published time.Time
}

// NewAuthority reads the Secret, or makes it, and returns with a certificate. It does not publish.
func NewAuthority(ctx context.Context, o AuthorityOptions) (*Authority, error) {
	if o.Secrets == nil || o.Name == "" || len(o.Hosts) == 0 {
		return nil, errors.New("a webhook authority needs Secrets, Name and Hosts")
	}
	o.Lifetime, o.Interval = cmp.Or(o.Lifetime, 365*24*time.Hour), cmp.Or(o.Interval, 5*time.Second)
	a := &Authority{options: o}
	if err := a.refresh(ctx); err != nil {
		return nil, err
	}
	return a, nil
}

// GetCertificate is for Options.GetCertificate.
func (a *Authority) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return a.serving.Load(), nil
}

// CABundle returns what clients must trust, in PEM.
func (a *Authority) CABundle() []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.keys.bundle()
}

// NeedLeaderElection is false, so that a manager runs the authority on every replica.
func (*Authority) NeedLeaderElection() bool { return false }

// Start publishes and rotates until ctx ends. It logs errors and tries again, serving what it has meanwhile.
func (a *Authority) Start(ctx context.Context) error {
	ticker := time.NewTicker(a.options.Interval)
	defer ticker.Stop()
	for {
		if err := a.tend(ctx); err != nil && ctx.Err() == nil {
			logger.Error(err, "keeping the webhook certificate up to date; trying again")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

func (a *Authority) tend(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// A replica that cannot read the Secret must not publish, as its bundle may be out of date.
	err := a.refresh(ctx)
	if err == nil && a.options.Publish != nil {
		err = a.options.Publish(ctx, a.CABundle())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		a.published = time.Time{}
	} else if a.published.IsZero() {
		a.published = time.Now()
	}
	return err
}

// refresh reads the Secret and takes the step that is due. Of replicas that try at once, one wins and the others follow.
func (a *Authority) refresh(ctx context.Context) error {
	lost := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	if err := retry.OnError(retry.DefaultRetry, lost, func() error { return a.sync(ctx) }); err != nil {
		return fmt.Errorf("the webhook certificate's Secret %s: %w", a.options.Name, err)
	}
	return nil
}

func (a *Authority) sync(ctx context.Context) error {
	secret, err := a.options.Secrets.Get(ctx, a.options.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return a.create(ctx)
	}
	if err != nil {
		return err
	}
	keys, err := readKeyring(secret)
	if err == nil {
		err = a.use(keys)
	}
	if err != nil {
		return err
	}
	advanced, err := a.advance(keys)
	if err != nil || bytes.Equal(advanced.bundle(), keys.bundle()) {
		return err
	}
	secret.Data = advanced.data()
	if _, err := a.options.Secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
		return err
	}
	return a.use(advanced)
}

// create carries over the keys in use, if there are any, so that losing the Secret leaves no gap.
func (a *Authority) create(ctx context.Context) (err error) {
	keys := a.keys
	if len(keys.next) == 0 {
		if keys, err = keys.withNext(a.options.Lifetime); err != nil {
			return err
		}
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: a.options.Name}, Type: secretType, Data: keys.data()}
	if _, err := a.options.Secrets.Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	return a.use(keys)
}

func (a *Authority) advance(keys keyring) (keyring, error) {
	ca, err := keys.ca()
	if err != nil {
		return keys, err
	}
	settled := func(intervals time.Duration) bool {
		return !a.published.IsZero() && time.Since(a.published) >= intervals*a.options.Interval
	}
	switch left := time.Until(ca.Leaf.NotAfter); {
	case left <= 0:
		return keyring{}.withNext(a.options.Lifetime)
	case len(keys.next) > 0:
		if settled(promoteAfter) {
			return keys.promoted(), nil
		}
	case left < a.options.Lifetime/3:
		return keys.withNext(a.options.Lifetime)
	case settled(retireAfter):
		keys.retired = nil
	}
	return keys, nil
}

func (a *Authority) use(keys keyring) error {
	if !bytes.Equal(keys.signer, a.keys.signer) {
		ca, err := keys.ca()
		if err != nil {
			return err
		}
		serving, err := newServing(ca, a.options.Hosts)
		if err != nil {
			return err
		}
		a.serving.Store(serving)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !bytes.Equal(keys.bundle(), a.keys.bundle()) {
		a.published = time.Time{}
	}
	a.keys = keys
	return nil
}
