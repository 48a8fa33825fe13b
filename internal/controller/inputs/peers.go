package inputs

import (
	"slices"
	"sync"

	"github.com/graft-k8s/graft/internal/api/kind"
)

// Peers are the providers of one process. Selectors, provider functions and ephemeral resources work
// among them. The zero value has none. It is safe for concurrent use.
type Peers struct {
	mu  sync.RWMutex
	all []*Resolver
}

// Add makes a resolver one of the peers. Call it before the resolver's first use. Of several resolvers of one
// provider, the first serves the others' objects. A nil Peers takes none.
func (p *Peers) Add(r *Resolver) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.peers = p; !slices.ContainsFunc(p.all, r.sameProvider) {
		p.all = append(p.all, r)
	}
}

func (r *Resolver) sameProvider(other *Resolver) bool { return other.API == r.API }

// providers returns the resolver, then its peers.
func (r *Resolver) providers() []*Resolver {
	if r.peers == nil {
		return []*Resolver{r}
	}
	r.peers.mu.RLock()
	defer r.peers.mu.RUnlock()
	others := slices.DeleteFunc(slices.Clone(r.peers.all), r.sameProvider)
	return append([]*Resolver{r}, others...)
}

// providerKind is a kind with the resolver of its provider.
type providerKind struct {
	*kind.Kind
	owner *Resolver
}

// kindsOf returns the kinds in this process that serve a Terraform type. The resolver's own shuts out any other.
func (r *Resolver) kindsOf(terraformName string, namespaced bool) (kinds []providerKind) {
	if k := r.API.Lookup(terraformName, namespaced); k != nil {
		return []providerKind{{k, r}}
	}
	for _, peer := range r.providers() {
		if k := peer.API.Lookup(terraformName, namespaced); k != nil {
			kinds = append(kinds, providerKind{k, peer})
		}
	}
	return kinds
}
