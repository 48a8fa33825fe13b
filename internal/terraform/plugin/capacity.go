package plugin

// capacity says how many processes there may be, and for whom. A stalled process cannot be ended, as that could lose
// a resource. So when stalled processes crowd out the others, the pool grows, up to twice MaxProcesses.
type capacity struct {
	// limit is the number of processes that there may be now.
	limit int
	// unstalled is twice MaxProcesses, less the stalled processes.
	unstalled int
	// These count the stalled processes, by the namespace of their oldest reservation and by their configuration.
	byNamespace map[string]int
	byConfig    map[configKey]int
}

func (p *Pool) capacity() capacity {
	var c capacity
	stalled := 0
	for _, proc := range p.processes {
		if proc.stalled() {
			if stalled == 0 {
				c.byNamespace, c.byConfig = map[string]int{}, map[configKey]int{}
			}
			c.byNamespace[proc.reservations[0].namespace]++
			c.byConfig[proc.key]++
			stalled++
		}
	}
	bound := p.options.MaxProcesses
	c.unstalled = 2*bound - stalled
	c.limit = min(max(bound, stalled+max(bound/4, 1)), 2*bound)
	return c
}

// allows says whether a reservation may have a process that is not stalled yet. A namespace or a configuration may
// stall up to two thirds of the processes that the others leave.
func (c capacity) allows(r *reservation) bool {
	return max(c.byNamespace[r.namespace], c.byConfig[r.spec.key]) < 2*c.unstalled
}
