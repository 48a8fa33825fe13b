package mirror

import (
	"context"
	"net/http"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// The API server ends a watch that falls a few events behind, and over HTTP/2 its own writer does when it is busy.
// Over HTTP/1.1 each watch takes a connection, and a provider may have thousands of kinds. So a watch shares the
// HTTP/2 connection until it has reported a change, and has one of its own from then on.

type busyKey struct{}

// HTTPClient returns a client that gives each mirror whose objects change a connection of its own.
func HTTPClient(cfg *rest.Config) (*http.Client, error) {
	shared, err := rest.TransportFor(cfg)
	if err != nil {
		return nil, err
	}
	cfg = rest.CopyConfig(cfg)
	cfg.NextProtos = []string{"http/1.1"}
	own, err := rest.TransportFor(cfg)
	return &http.Client{Transport: transports{shared, own}, Timeout: cfg.Timeout}, err
}

type transports struct{ shared, own http.RoundTripper }

func (t transports) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Context().Value(busyKey{}) != nil {
		return t.own.RoundTrip(r)
	}
	return t.shared.RoundTrip(r)
}

// movingWhenBusy ends a watch after its first change, and marks the later ones for HTTPClient.
// A reflector goes on from where a watch has ended, so nothing is missed.
func movingWhenBusy(follow cache.WatchFuncWithContext) cache.WatchFuncWithContext {
	var busy atomic.Bool
	return func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
		if busy.Load() {
			return follow(context.WithValue(ctx, busyKey{}, true), o)
		}
		w, err := follow(ctx, o)
		if err != nil {
			return nil, err
		}
		events := make(chan watch.Event)
		proxy := watch.NewProxyWatcher(events)
		go func() {
			defer close(events)
			defer w.Stop()
			listing := o.SendInitialEvents != nil && *o.SendInitialEvents
			busy.Store(forwardOneChange(w.ResultChan(), events, proxy.StopChan(), listing))
		}()
		return proxy, nil
	}
}

// forwardOneChange passes events on up to the first change, and says whether there was one. If listing is set,
// the events before the first bookmark are no changes.
func forwardOneChange(from <-chan watch.Event, to chan<- watch.Event, stop <-chan struct{}, listing bool) bool {
	for {
		var event watch.Event
		select {
		case event = <-from:
		case <-stop:
		}
		if event.Type == "" {
			return false
		}
		select {
		case to <- event:
		case <-stop:
			return false
		}
		if event.Type == watch.Bookmark {
			listing = false
		} else if !listing && event.Type != watch.Error {
			return true
		}
	}
}
