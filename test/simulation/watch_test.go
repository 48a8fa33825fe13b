package simulation

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// stream is the body of a watch. It gives the changes in their order, each as late as the seed says.
type stream struct {
	world *world
	request
	name    string
	selects func(*version) bool
	// next is the index of the first of the resource's changes that is yet to be looked at.
	next    int
	pending bytes.Buffer
	// changed has an item when there may be another change.
	changed chan struct{}
	// heldUntil is when a watch that lags catches up.
	heldUntil time.Time
	// expired is set where the client cannot take up the watch again, and has to list.
	expired bool

	ctx context.Context
	cut context.CancelFunc
}

func (w *world) openWatch(ctx context.Context, req request) *http.Response {
	name := req.String()
	last := req.by.watches[name]
	if last != nil && last.expired {
		last.expired = false
		return respondStatus(apierrors.NewResourceExpired("the resource version is too old"))
	}
	s := &stream{world: w, request: req, name: name, selects: req.selector(), changed: make(chan struct{}, 1)}
	from := must(strconv.Atoi(req.query.Get("resourceVersion")))
	s.next, _ = slices.BinarySearchFunc(w.store.changes[req.resource], from+1, func(c change, revision int) int {
		return c.revision - revision
	})
	req.by.sees(req, from)
	s.ctx, s.cut = context.WithCancel(ctx)
	req.by.watches[name] = s
	response := respond(http.StatusOK, req.encoding.contentType(), nil)
	response.Body = s
	return response
}

// notifyWatches has them look at a resource's changes.
func (w *world) notifyWatches(resource string) {
	for _, p := range w.processes {
		for _, s := range p.watches {
			if s.resource == resource && len(s.changed) == 0 {
				s.changed <- struct{}{}
			}
		}
	}
}

func (s *stream) Close() error {
	s.cut()
	return nil
}

func (s *stream) Read(into []byte) (int, error) {
	w := s.world
	w.mu.Lock()
	defer w.mu.Unlock()
	for s.pending.Len() == 0 {
		changes := w.store.changes[s.resource]
		switch {
		case s.ctx.Err() != nil || s.by.life.Err() != nil:
			return 0, io.EOF
		case s.next == len(changes):
			s.awaitChange()
		default:
			s.deliver(changes[s.next])
			s.next++
		}
	}
	return s.pending.Read(into)
}

func (s *stream) awaitChange() {
	s.world.mu.Unlock()
	defer s.world.mu.Lock()
	select {
	case <-s.changed:
	case <-s.ctx.Done():
	}
}

func (s *stream) deliver(c change) {
	var event watch.EventType
	switch was, is := s.selects(c.before), s.selects(c.after); {
	case was && is:
		event = watch.Modified
	case is:
		event = watch.Added
	case was:
		last := c.before.DeepCopyObject().(object)
		last.SetResourceVersion(strconv.Itoa(c.revision))
		event, c.after = watch.Deleted, &version{object: last}
	default:
		return
	}
	w := s.world
	for wait := w.latency(w.chance(s.name)); wait > 0; wait = time.Until(s.heldUntil) {
		if w.sleep(s.ctx, wait) != nil {
			return
		}
	}
	if late := time.Since(c.at); late > 100*time.Millisecond {
		w.tracef("%s sees %s at %d, %s late", s.by.name, c.key, c.revision, late.Round(time.Millisecond))
	}
	s.by.sees(s.request, c.revision)
	body := c.after.encode(s.encoding)
	if s.encoding == asJSON {
		fmt.Fprintf(&s.pending, `{"type":%q,"object":%s}`, event, body)
		return
	}
	frame := must((&metav1.WatchEvent{Type: string(event), Object: runtime.RawExtension{Raw: body}}).Marshal())
	s.pending.Write(binary.BigEndian.AppendUint32(nil, uint32(len(frame))))
	s.pending.Write(frame)
}
