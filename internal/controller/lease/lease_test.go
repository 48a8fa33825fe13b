package lease_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/graft-k8s/graft/internal/controller/lease"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// leader is an election that runs until stop is called. began yields when the Lease was last taken over.
type leader struct {
	began chan time.Time
	ended chan error
	stop  context.CancelFunc
}

func elect(t *testing.T, client coordinationv1.LeasesGetter, id lease.ID) leader {
	ctx, stop := context.WithCancel(t.Context())
	l := leader{make(chan time.Time, 1), make(chan error, 1), stop}
	go func() {
		l.ended <- lease.Election{Client: client, ID: id, Log: logr.Discard()}.Run(ctx,
			func(ctx context.Context, takenOver time.Time) error {
				l.began <- takenOver
				<-ctx.Done()
				return nil
			})
	}()
	return l
}

func TestElection(t *testing.T) {
	server := testenv.StartCluster(t)
	client := session.Must(coordinationv1.NewForConfig(server.Config))(t)
	idOf := func(provider, group string) lease.ID {
		return lease.ID{Namespace: "default", Provider: provider, Group: group}
	}

	t.Run("the next leader begins when the first has ended", func(t *testing.T) {
		t.Parallel()
		id := idOf("handover", "a.example")
		first := elect(t, client, id)
		<-first.began
		second := elect(t, client, id)
		id.Namespace = "other"
		expect.Equal(t, "where it is held", session.Must(lease.HeldElsewhere(t.Context(), client, id))(t), "default")
		expect.Equal(t, "the second's terms", len(second.began), 0)
		first.stop()
		expect.Equal(t, "the first's error", <-first.ended, nil)
		expect.Equal(t, "whether it was taken over", !(<-second.began).IsZero(), false)
	})

	t.Run("each domain has a lease of its own", func(t *testing.T) {
		t.Parallel()
		names := map[string]bool{}
		for _, id := range []lease.ID{idOf("domains", "b.example"), idOf("domains", "c.example")} {
			<-elect(t, client, id).began
			found := session.Must(lease.Find(t.Context(), client.Leases("default"), id))(t)
			names[found.Name] = lease.Held(found, 0)
		}
		expect.Equal(t, "the leases", len(names), 2)
		expect.Equal(t, "whether the first has the plain name", names["graft-domains"], true)
	})

	t.Run("work ends when another holds the lease", func(t *testing.T) {
		t.Parallel()
		l := elect(t, client, idOf("lost", "d.example"))
		<-l.began
		server.Get(t, "{apiVersion: coordination.k8s.io/v1, kind: Lease, "+
			"metadata: {name: graft-lost}}").Patch("spec: {holderIdentity: another}")
		expect.Equal(t, "whether it ends with ErrLost", errors.Is(<-l.ended, lease.ErrLost), true)
	})
}
