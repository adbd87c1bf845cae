package ordering

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// upset does something to the clock, the sensors' clocks or the configuration. It
// returns how many readings that were counted it takes as new ones.
func (r *rig) upset(random *rand.Rand, sensorsAhead *time.Duration) (again uint64) {
	step := time.Duration(random.Int64N(int64(time.Second) << random.IntN(14)))
	if random.IntN(2) == 0 {
		step = -step
	}
	switch random.IntN(7) {
	case 0:
		r.now.Wall = r.now.Wall.add(step)
	case 1:
		r.now.Trusted = !r.now.Trusted
	case 2:
		*sensorsAhead = step
	case 3:
		*sensorsAhead = 0
	case 4:
		r.restart(step)
	case 5:
		old := r.Machine
		r.layout[random.IntN(len(r.layout))].Interval = time.Second << random.IntN(9)
		r.restart(0)
		r.TakeOver(old)
	case 6:
		r.now.Wall = r.now.Wall.add(step)
		for _, room := range r.listed {
			for _, s := range room.sensors {
				if v := s.Standing; v != nil && v.Counted && v.Unsynced && room.slotOf(&s, v.Stamp.add(step)) > room.last {
					again++
				}
			}
		}
		r.Restamp(r.now, func(s Stamp) (Stamp, bool) { return s.add(step), true })
	}
	return again
}

func TestInvariantsHoldThroughUpsets(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, random := newScenario(seed), rand.New(rand.NewPCG(seed, 2))
			s.config.MaxWaiting = random.IntN(30)
			for _, room := range s.rooms {
				for i := range room.Sensors {
					room.Sensors[i].Aggregate = Aggregate(max(random.IntN(12)-5, 0))
					room.Sensors[i].Learns = room.Sensors[i].Hold == 0 && random.IntN(2) == 0
				}
			}
			r := newRig(s.config, s.rooms...)
			r.now.Trusted = seed%2 == 0
			var added uint64
			var sensorsAhead time.Duration
			for second := range scenarioEnd {
				r.runTo(time.Duration(second) * time.Second)
				r.drain()
				if random.IntN(20) == 0 {
					added += r.upset(random, &sensorsAhead)
					r.drain()
				}
				for _, reading := range s.readings[second] {
					reading.Waited, reading.Resent = random.IntN(4) == 0, random.IntN(8) == 0
					reading.Unstamped = reading.Quantity == "d"
					if reading.Unstamped {
						reading.Stamp, reading.Unsynced = r.Time(r.now), !r.now.Trusted
					} else {
						delay := origin.add(r.now.Uptime).sub(reading.Stamp)
						reading.Stamp, reading.StampedBy = r.now.Wall.add(sensorsAhead-delay), DeviceID(reading.Room)+DeviceID(reading.Quantity)
					}
					r.Add(r.now, reading)
					added++
					r.drain()
				}
				if second%10 == 9 {
					for _, room := range r.layout {
						r.CaughtUp(r.now, room.ID, "d")
					}
					r.drain()
				}
				r.checkInvariants(t, added)
			}
			r.runTo(24 * time.Hour)
			r.checkInvariants(t, added)
			if inMemory, onDisk := r.Waiting(); inMemory+onDisk > 0 {
				t.Errorf("left over: %d in memory, %d on disk", inMemory, onDisk)
			}
			first := map[slotKey]bool{}
			for _, tx := range r.out {
				if key := (slotKey{tx.Room, tx.Slot}); tx.Rev == 0 && first[key] {
					t.Errorf("%s is a second first version", told([]released{tx}))
				} else {
					first[key] = true
				}
			}
		})
	}
}
