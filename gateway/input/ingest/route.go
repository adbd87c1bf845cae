package ingest

import (
	"slices"
	"sync"
	"time"
)

// route is what is subscribed to, and where it goes.
type route struct {
	matcher       matcher
	subscriptions []string
	deliver       func(Message)
	// subscribed is closed once a broker has answered for the subscriptions.
	subscribed     chan struct{}
	markSubscribed func()
}

func newRoute(filters []string, deliver func(Message)) *route {
	subscribed := make(chan struct{})
	return &route{newMatcher(unshared(filters)), broadest(filters), deliver, subscribed, sync.OnceFunc(func() { close(subscribed) })}
}

// Pause holds messages back, from the end of the one being delivered until
// Resume. The connection stays up, so that not even QoS 0 is lost.
func (in *Ingest) Pause() { in.delivering.Lock() }

// Resume ends a pause, with filters and deliver in place of those so far. It
// waits a moment for a connected broker to grant the new subscriptions.
func (in *Ingest) Resume(filters []string, deliver func(Message)) {
	route := newRoute(filters, deliver)
	in.route.Store(route)
	clear(in.stale.seen)
	in.delivering.Unlock()
	select {
	case in.rerouted <- struct{}{}:
	default:
	}
	if in.Status().Connected {
		select {
		case <-route.subscribed:
		case <-time.After(2 * time.Second):
		}
	}
}

// Drop ends a pause by acknowledging nothing more, so that the broker keeps
// the messages for whoever takes over the session.
func (in *Ingest) Drop() {
	dropping := *in.route.Load()
	dropping.deliver = func(Message) {}
	in.route.Store(&dropping)
	in.delivering.Unlock()
}

func without(filters, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(filters), func(filter string) bool {
		_, found := slices.BinarySearch(others, filter)
		return found
	})
}
