package inputs

// ForModule returns the provider's resolver for the resources of a module's objects. A configuration serves those
// also in the namespaces that its spec.modules lists for that module.
func (r *Resolver) ForModule(name string) *Resolver {
	return &Resolver{
		API: r.API, Source: r.Source, Policy: r.Policy, Pool: r.Pool, Current: r.Current, peers: r.peers,
		ConfigChoice: "in spec.providerConfigRefs." + r.API.Name, module: name, base: r,
	}
}
