package outbox

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/store"
)

// KeepRemovedFor is running time, so that no wrong clock cuts it short.
const KeepRemovedFor = 7 * 24 * time.Hour

// Removed is an uplink that has left the configuration, and may yet come back.
type Removed struct {
	Name    record.ID
	Backlog uint64
	// KeptFor is how much longer it is remembered.
	KeptFor time.Duration
}

func (o *Outbox) keepRemoved(places map[store.Reader]store.Place) {
	w := o.store.Writer()
	uptime, _ := w.Clocks()
	o.removed = map[record.ID]store.Place{}
	for name, place := range places {
		if place.KeptUntil == 0 {
			place.KeptUntil = uptime + KeepRemovedFor
			w.SetPlace(name, place)
			o.log.Warn("is no longer in the configuration; its records are kept for seven days, in case it comes back", "uplink", name)
		}
		o.removed[record.ID(name)] = place
	}
}

func (o *Outbox) forgetRemoved(uptime time.Duration) {
	for _, up := range o.ListRemoved(uptime) {
		if up.KeptFor == 0 {
			o.log.Warn(fmt.Sprintf("has not come back in seven days, so its backlog of %d is given up", up.Backlog), "uplink", up.Name)
			o.store.Writer().ForgetPlace(store.Reader(up.Name))
			delete(o.removed, up.Name)
		}
	}
}

// ListRemoved returns them by name.
func (o *Outbox) ListRemoved(uptime time.Duration) (list []Removed) {
	for _, name := range slices.Sorted(maps.Keys(o.removed)) {
		place := o.removed[name]
		list = append(list, Removed{name, o.last - max(uint64(place.Delivered()), o.dequeued), max(place.KeptUntil-uptime, 0)})
	}
	return list
}
