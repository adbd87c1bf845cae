// Package sim is a simulated room, for trying the gateway without hardware.
//
// What it delivers for a slot, and how late, follows from its settings and
// the slot's time alone, whenever it was started. The room is one well-mixed
// volume with ideal ventilation, so it says nothing of how well occupancy is
// estimated in a real one.
package sim

import (
	"slices"
	"time"

	"roomgate/drivers"
)

// Driver makes devices that are [drivers.Streamed].
var Driver = drivers.Driver{Name: "sim", Configure: configure}

// maxDelaySlots bounds the samples that wait in memory.
const maxDelaySlots = 1000

type device struct {
	seed     seed
	interval time.Duration
	timezone *time.Location
	room     room
	offered  []drivers.Channel
	// sent are the channels that a read asks for.
	sent []channel

	// delayed and lost are shares of all samples.
	delayed, lost float64
	maxDelay      time.Duration
}

func configure(setup drivers.Setup) drivers.Device {
	settings := setup.Settings
	d := &device{
		seed:     seed(settings.Int("seed", 1)),
		interval: setup.Interval,
		timezone: setup.Timezone,
		delayed:  readShare(settings, "delayed"),
		lost:     readShare(settings, "lost"),
		maxDelay: settings.Duration("max_delay", 2*setup.Interval),
	}
	if most := maxDelaySlots * d.interval; d.maxDelay <= 0 || d.maxDelay > most {
		settings.Reject("max_delay", "%v is out of range; write more than 0 and at most %v, which is %d intervals", d.maxDelay, most, maxDelaySlots)
	}
	d.room = newRoom(readVolume(setup), readTimetable(settings, d.seed))
	for _, c := range channels {
		asked := slices.ContainsFunc(setup.Reads, func(r drivers.Read) bool { return r.From == c.Name })
		if asked || !c.onRequest {
			d.offered = append(d.offered, c.Channel)
		}
		if asked || !c.onRequest && len(setup.Reads) == 0 {
			d.sent = append(d.sent, c)
		}
	}
	return d
}

func readShare(settings drivers.Settings, key string) float64 {
	share := settings.Float(key, 0)
	if share < 0 || share > 1 {
		settings.Reject(key, "%v is not a share from 0 to 1; write 0.1 for 10 %%", share)
	}
	return share
}

func (d *device) Channels() []drivers.Channel { return d.offered }
