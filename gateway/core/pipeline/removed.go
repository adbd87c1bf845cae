package pipeline

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/store"
)

// keepRemovedFor is running time, so that no wrong clock cuts it short.
const keepRemovedFor = 7 * 24 * time.Hour

// RemovedUplink is one that has left the configuration, and may yet come back.
type RemovedUplink struct {
	Name    record.ID
	Backlog uint64
	// KeptFor is how much longer it is remembered.
	KeptFor time.Duration
}

func (o *outbox) keepRemoved(places map[store.Reader]store.Place, log *slog.Logger) {
	w := o.store.Writer()
	uptime, _ := w.Clocks()
	o.removed = map[record.ID]store.Place{}
	for name, place := range places {
		if place.KeptUntil == 0 {
			place.KeptUntil = uptime + keepRemovedFor
			w.SetPlace(name, place)
			log.Warn("is no longer in the configuration; its records are kept for seven days, in case it comes back", "uplink", name)
		}
		o.removed[record.ID(name)] = place
	}
}

func (o *outbox) forgetRemoved(uptime time.Duration, log *slog.Logger) {
	for _, up := range o.listRemoved(uptime) {
		if up.KeptFor == 0 {
			log.Warn(fmt.Sprintf("has not come back in seven days, so its backlog of %d is given up", up.Backlog), "uplink", up.Name)
			o.store.Writer().ForgetPlace(store.Reader(up.Name))
			delete(o.removed, up.Name)
		}
	}
}

func (o *outbox) listRemoved(uptime time.Duration) (list []RemovedUplink) {
	for _, name := range slices.Sorted(maps.Keys(o.removed)) {
		place := o.removed[name]
		list = append(list, RemovedUplink{name, o.last - max(uint64(place.Delivered()), o.dequeued), max(place.KeptUntil-uptime, 0)})
	}
	return list
}
