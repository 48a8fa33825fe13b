package apply

import "github.com/graft-k8s/graft/internal/controller/instance"

// TellLeft records an event about what an instance has left, as decide's Leaves has it.
func (r *Run) TellLeft(what string, unmanaged bool) {
	if unmanaged {
		r.source.Warn(instance.EventResourceLeft, what)
	} else if what != "" {
		r.source.Inform(instance.EventReleased, what)
	}
}
