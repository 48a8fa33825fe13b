package simulation

import (
	"fmt"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
)

// preview is `graft plan` for the object with another zone. It runs beside the grafts, and watches nothing.
func preview(w *world, s *subject) bool {
	if s.object() == nil {
		return false
	}
	stored, edited := s.object(), s.object().DeepCopyObject().(*managed.Object)
	if p := parametersOf(edited); !s.is(dataType) {
		p.Zone = w.anyZone()
		p.storeIn(edited)
	}
	p := w.newProcess("plan")
	p.previews = true
	go func() {
		defer p.end()
		shared, options := p.connect()
		shown, err := reconcile.NewPreviewer(shared, options).PreviewOver(p.life, s.kind, edited, stored)
		w.mu.Lock()
		defer w.mu.Unlock()
		text := fmt.Sprint(err)
		if err == nil {
			text = fmt.Sprint(shown.Action, shown.Changes, shown.Held, shown.Note)
		}
		w.tracef("%s shows for %s: %.200s", p.name, s, text)
		w.checkShown("a plan", []byte(text))
	}()
	return true
}

func planAppliesNothing(_ *world, a *apply) error {
	return unless(!a.process.previews, "that is a plan")
}

func planWritesNothing(_ *world, wr *write) error {
	return unless(!wr.by.previews, "a plan has written %s", wr.key)
}
