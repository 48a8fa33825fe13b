package protect

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestFinalizersLastAsLongAsTheHold(t *testing.T) {
	server, provider := testenv.StartCluster(t), fixture.NewProvider(t, "")
	provider.Install(t, server)
	stored := []*testenv.Object{
		server.Create(t, "{apiVersion: "+fixture.ConfigGroup+"/v1beta1, kind: ClusterProviderConfig, "+
			"metadata: {name: default}, spec: {"+
			"config: {tokenSecretRef: {namespace: default, name: login, key: token}}, "+
			"valuesFrom: [{field: dir, namespace: default, expression: configmap.settings.dir}]}}"),
		server.Create(t, "{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: login}, "+
			"stringData: {token: a}}"),
		server.Create(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: settings}, data: {dir: b}}"),
	}
	c := fixture.Watch(t, server, provider.API.Configs...)
	resolver := &inputs.Resolver{API: provider.API, Source: inputs.Live{Cluster: c}}
	ref := inputs.ConfigRef(provider.API.Configs[0], types.NamespacedName{Name: "default"})
	held := session.Must(resolver.Config(t.Context(), ref, func(tracked.Input) {}))(t)
	p := New(c, resolver, logr.Discard())
	finalizersAfterReview := func() (all []string) {
		expect.Equal(t, "the error of a review", p.review(t.Context()), nil)
		for _, obj := range stored {
			if obj.Exists() {
				all = append(all, obj.GetFinalizers()...)
			}
		}
		return all
	}

	release := session.Must(p.Hold(t.Context(), held, false))(t)
	const want = "[in-use.crossplane.io ledger.graft.dev/in-use ledger.graft.dev/in-use]"
	expect.Equal(t, "the finalizers during the hold", fmt.Sprint(finalizersAfterReview()), want)
	release()
	expect.Equal(t, "the finalizers after it", fmt.Sprint(finalizersAfterReview()), "[]")

	stored[0].Delete()
	_, err := p.Hold(t.Context(), held, false)
	if err == nil {
		t.Error("a deleted configuration takes a new resource")
	}
}

func TestAHoldWaitsForARemovalThatHasBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, refs := newHolds(), []record.Ref{{Name: "default"}}
		h.beginReview()
		done, _ := h.beginRelease(refs[0])
		var acquired atomic.Bool
		go func() { acquired.Store(h.acquire(t.Context(), refs) == nil) }()
		synctest.Wait()
		expect.Equal(t, "whether it is held during the removal", acquired.Load(), false)
		done()
		synctest.Wait()
		expect.Equal(t, "whether it is held after the removal", acquired.Load(), true)

		// The review may have missed the record that was written under this hold.
		h.release(refs)
		_, free := h.beginRelease(refs[0])
		expect.Equal(t, "whether the same review may remove the finalizer", free, false)
	})
}
