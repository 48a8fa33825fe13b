package shard_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/shard"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestAnObjectHasOneOwner(t *testing.T) {
	server, p := testenv.StartCluster(t), fixture.NewProvider(t, "")
	p.Install(t, server)
	c := session.Must(cluster.New(server.Config, "default"))(t)
	server.Create(t, fmt.Sprintf("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: default, "+
		"name: %s}, "+
		"spec: {holderIdentity: x, leaseDurationSeconds: 3600, renewTime: %q}}",
		lease.Name("ledger", "running"), time.Now().UTC().Format(metav1.RFC3339Micro)))
	member := &shard.Member{Provider: "ledger", Leases: c.Leases}
	member.Name, member.Selector = "mine", labels.SelectorFromSet(labels.Set{"shard": "mine"})

	for i, want := range []struct {
		label, owner, nextOwner string
		err                     error
	}{
		{"mine", "mine", "mine", nil},
		{"mine", "ended", "mine", nil},
		{"mine", "-", "mine", nil},
		{"mine", "running", "running", problem.ErrForeign},
		{"theirs", "mine", "-", problem.ErrDone},
		{"theirs", "ended", "ended", problem.ErrDone},
	} {
		stored := server.Create(t, fmt.Sprintf("{apiVersion: %s/v1alpha1, kind: Item, spec: {forProvider: {}}, metadata: {"+
			"namespace: default, name: item-%d, labels: {shard: %s}, annotations: {%s: token, %s: %q}}}",
			fixture.Group, i, want.label, managed.AnnotationToken, managed.AnnotationShard, want.owner))
		objects := c.Objects(p.Item())
		obj := session.Must(objects.Fetch(t.Context(), types.NamespacedName{Namespace: "default", Name: stored.GetName()}))(t)
		_, err := member.Take(t.Context(), objects, obj)
		if stored.Exists(); !errors.Is(err, want.err) || stored.GetAnnotations()[managed.AnnotationShard] != want.nextOwner {
			t.Errorf("%+v: the error is %v, and the annotations are %v", want, err, stored.GetAnnotations())
		}
	}
}
