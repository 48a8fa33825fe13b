package provider

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/controller/lease"
)

// leader runs a provider's controller: under the provider's own election if it has one, else under the manager's.
type leader struct {
	provider *Provider
	cluster  *rest.Config
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (l leader) NeedLeaderElection() bool { return l.provider.election == nil }

// Start returns once the outcomes of all applies are saved.
func (l leader) Start(ctx context.Context) error {
	p := l.provider
	if p.election == nil {
		if err := p.checkNamespace(ctx, l.cluster, All()); err != nil && ctx.Err() == nil {
			return err
		}
		return p.controllers.current().Start(ctx)
	}
	for {
		err := p.election.Run(ctx, func(ctx context.Context, takenOver time.Time) error {
			p.takenOver = takenOver
			return p.controllers.current().Start(ctx)
		})
		// A provider that is alone ends its process, to be started afresh.
		if p.set.size == 1 || !errors.Is(err, lease.ErrLost) {
			return err
		}
		p.options.Log.Error(err, "a provider has stopped, and waits for its lease again", "provider", p.Name())
		p.controllers.renew()
	}
}

// elect gives the provider an election of its own, so that each provider of a manager has its own lease.
func (p *Provider) elect(cluster *rest.Config, replicated bool) error {
	client, err := coordinationv1.NewForConfig(cluster)
	if err != nil {
		return err
	}
	p.election = &lease.Election{Client: client, ID: p.leaseID(), Replicated: replicated, Log: p.options.Log}
	return nil
}

func (p *Provider) leaseID() lease.ID {
	return lease.ID{Namespace: p.options.Namespace, Provider: p.Name(), Group: p.project.API.Group(), Shard: p.options.Shard}
}

// predecessorEnds returns a function that tells the controller until when a former leader may be applying.
// It is nil under a manager's election, which does not tell.
func (p *Provider) predecessorEnds() func() time.Time {
	if p.election == nil {
		return nil
	}
	return func() time.Time { return p.takenOver.Add(p.options.ShutdownGrace) }
}
