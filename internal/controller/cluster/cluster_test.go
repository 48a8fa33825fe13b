package cluster_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// awaitChange returns a function that waits until the key is reported.
func awaitChange(t *testing.T, changes *cluster.Listeners[types.NamespacedName], key types.NamespacedName) func() {
	var seen atomic.Bool
	changes.Add(t.Context(), func(changed types.NamespacedName) { seen.CompareAndSwap(false, changed == key) })
	return func() {
		testenv.Eventually(t, func() error {
			if !seen.Swap(false) {
				return fmt.Errorf("no change of %s was reported", key)
			}
			return nil
		})
	}
}

func TestCluster(t *testing.T) {
	server := testenv.StartCluster(t)
	key := types.NamespacedName{Namespace: "default", Name: "input"}
	const metadata = "apiVersion: v1, metadata: {namespace: default, name: input}"

	t.Run("a Secret is read again only when it has changed", func(t *testing.T) {
		stored := server.Create(t, "{"+metadata+", kind: Secret, stringData: {key: first}}")
		c := fixture.Watch(t, server)
		changed := awaitChange(t, &c.SecretChanges, key)
		get := func() *corev1.Secret { return session.Must(c.Secrets.Get(t.Context(), key))(t) }
		first := get()
		expect.Equal(t, "the Secret at a second read", get(), first)

		stored.Patch("stringData: {key: second}")
		changed()
		expect.Equal(t, "the value", string(get().Data["key"]), "second")
		stored.Delete()
		changed()
		expect.Equal(t, "the deleted Secret", get(), nil)
	})

	t.Run("a ConfigMap that changes before its watch has begun is reported", func(t *testing.T) {
		c := fixture.Watch(t, server)
		changed := awaitChange(t, &c.ConfigMapChanges, key)
		get := func() *corev1.ConfigMap { return session.Must(c.ConfigMap(t.Context(), key))(t) }
		stored := server.Create(t, "{"+metadata+", kind: ConfigMap, data: {key: first}}")
		first := get()
		changed()
		expect.Equal(t, "the ConfigMap at a second read", get(), first)

		stored.Patch("data: {key: second}")
		changed()
		expect.Equal(t, "the value", get().Data["key"], "second")
	})

	t.Run("what does not exist is no error", func(t *testing.T) {
		c := session.Must(cluster.New(server.Config, "default"))(t)
		gone := &kind.Kind{Plural: "items", Group: "gone.example"}
		expect.Equal(t, "whether a kind without a CRD is being removed", session.Must(c.BeingRemoved(t.Context(), gone))(t),
			true)
		expect.Equal(t, "the UID of no namespace", session.Must(c.NamespaceUID(t.Context(), "none"))(t), "")
	})

	t.Run("a namespace that may not be read is not taken for absent", func(t *testing.T) {
		nobody := rest.CopyConfig(server.Config)
		nobody.Impersonate.UserName = "nobody"
		_, err := session.Must(cluster.New(nobody, "default"))(t).NamespaceUID(t.Context(), "default")
		expect.Equal(t, "whether the error says so", errors.Is(err, cluster.ErrUnknowable), true)
	})
}
