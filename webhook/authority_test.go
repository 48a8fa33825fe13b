package webhook

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

func testAuthority(t *testing.T, cfg *rest.Config) {
	secrets := must(typedcorev1.NewForConfig(cfg)).Secrets("default")
	options := func(name string) AuthorityOptions {
		return AuthorityOptions{Secrets: secrets, Name: name, Hosts: []string{"127.0.0.1"}, Interval: time.Nanosecond}
	}
	tend := func(t *testing.T, a *Authority) {
		t.Helper()
		if err := a.tend(t.Context()); err != nil {
			t.Fatal(err)
		}
	}

	// The replicas take turns, and after each turn a client that trusts the last published bundle calls both.
	t.Run("a rotation leaves no gap", func(t *testing.T) {
		var trusted []byte
		o := options("rotated")
		o.Publish = func(_ context.Context, bundle []byte) error { trusted = bundle; return nil }
		replicas := []*Authority{must(NewAuthority(t.Context(), o)), must(NewAuthority(t.Context(), o))}
		var servers []*testServer
		for _, a := range replicas {
			// Promotion is due after a moment, and retirement long after both have had a turn.
			a.options.Interval = 10 * time.Millisecond
			servers = append(servers, newTestServer(t, Options{GetCertificate: a.GetCertificate}))
			servers[len(servers)-1].start(t)
		}
		first := replicas[0].CABundle()
		if err := secrets.Delete(t.Context(), o.Name, metav1.DeleteOptions{}); err != nil {
			t.Fatal(err)
		}
		eventually(t, func() error {
			for _, a := range replicas {
				tend(t, a)
				for _, s := range servers {
					if _, err := s.post(trusted, "/", nil); err != nil {
						t.Fatal(err)
					}
				}
			}
			if bytes.Contains(trusted, first) {
				return errors.New("the first authority is still trusted")
			}
			return nil
		})
	})

	t.Run("an old authority is replaced only once the next is published", func(t *testing.T) {
		o := options("old")
		o.Lifetime = time.Hour
		first := must(NewAuthority(t.Context(), o)).CABundle()
		var works atomic.Bool
		o.Lifetime = 4 * time.Hour
		o.Publish = func(context.Context, []byte) error {
			if !works.Load() {
				return errors.New("forbidden")
			}
			return nil
		}
		a := must(NewAuthority(t.Context(), o))
		for range 3 {
			if a.tend(t.Context()) == nil || !bytes.Equal(a.keys.signer, first) || len(a.keys.next) == 0 {
				t.Fatal("the rotation did not begin and wait")
			}
		}
		works.Store(true)
		tend(t, a)
		tend(t, a)
		if !bytes.Equal(a.keys.retired, first) {
			t.Error("the rotation did not go on")
		}
	})

	t.Run("an expired authority is replaced at once", func(t *testing.T) {
		expired := must(keyring{}.withNext(-time.Minute))
		must(secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "expired"}, Type: secretType, Data: expired.data()}, metav1.CreateOptions{}))
		if bytes.Contains(must(NewAuthority(t.Context(), options("expired"))).CABundle(), expired.signer) {
			t.Error("it is still in use")
		}
	})

	t.Run("a Secret that it cannot read is left alone", func(t *testing.T) {
		for want, secret := range map[string]*corev1.Secret{
			"graft did not make it": {ObjectMeta: metav1.ObjectMeta{Name: "foreign"}},
			"format 2":              {ObjectMeta: metav1.ObjectMeta{Name: "newer"}, Type: secretType, StringData: map[string]string{"format": "2"}},
			"damaged":               {ObjectMeta: metav1.ObjectMeta{Name: "damaged"}, Type: secretType},
		} {
			must(secrets.Create(t.Context(), secret, metav1.CreateOptions{}))
			if _, err := NewAuthority(t.Context(), options(secret.Name)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}
