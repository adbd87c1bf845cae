package collector

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"roomgate/cmd/roomgate-fog/internal/collector/state"
	"roomgate/cmd/roomgate-fog/internal/site"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

// campus plays gateways, whose rooms are written as "building/floor/room".
type campus struct {
	*rig
	seq      uint64
	interval time.Duration
	// old gateways do not tell their interval.
	old bool
}

func withSite(t *testing.T, test func(*campus)) {
	withRig(t, func(r *rig) { test(&campus{rig: r, interval: 5 * time.Minute}) })
}

func roomAt(place string) record.Room {
	at := strings.Split(place, "/")
	return record.Room{Building: record.ID(at[0]), Floor: record.ID(at[1]), ID: record.ID(at[2])}
}

func (s *campus) describe(gateway, sensor record.ID, places ...string) {
	d := protocol.Descriptor{Gateway: gateway, Sensor: sensor}
	for _, place := range places {
		room := roomAt(place)
		if !s.old {
			room.Interval, room.Timeout = s.interval, s.interval
		}
		d.Rooms = append(d.Rooms, room)
	}
	s.send(string(gateway+"/status"), "online")
	s.send(string(gateway+"/sensors/"+sensor), string(protocol.Marshal(d)))
}

// report sends a record of the latest slot.
func (s *campus) report(gateway record.ID, place string, people int) {
	s.seq++
	tx, room := sample(s.seq), roomAt(place)
	tx.Gateway, tx.Building, tx.Floor, tx.Room = gateway, room.Building, room.Floor, room.ID
	tx.Time, *tx.Occupancy = time.Now().Truncate(s.interval).UTC(), record.NewOccupancy(people, 1, record.Forest)
	s.send(string(gateway)+"/tx/"+place, text(tx))
}

// totals checks them before and after a restart.
func (s *campus) totals(want string) {
	s.t.Helper()
	for range 2 {
		sum := s.Status().Site.Sum
		people, _ := json.Marshal(sum.People)
		if got := fmt.Sprintf("%s in %d, %d stale, %d gone", people, sum.Rooms, sum.StaleRooms, sum.GoneRooms); got != want {
			s.t.Fatalf("got %s, want %s", got, want)
		}
		s.restart()
	}
}

func TestRoomGoesStaleByItsInterval(t *testing.T) {
	for interval, limit := range map[time.Duration]time.Duration{
		time.Second: 15 * time.Minute, 5 * time.Minute: 15 * time.Minute, time.Hour: 3 * time.Hour, 24 * time.Hour: 72 * time.Hour,
	} {
		for _, old := range []bool{false, true} {
			t.Run(fmt.Sprint(interval, old), func(t *testing.T) {
				withSite(t, func(s *campus) {
					s.interval, s.old = interval, old
					s.describe("gw", "air", "cp/1/lab")
					s.report("gw", "cp/1/lab", 8)
					if old { // Its slots tell, and an outage does not mislead.
						for _, pause := range []time.Duration{interval, 5 * interval} {
							s.stop()
							time.Sleep(pause)
							s.restart()
							s.report("gw", "cp/1/lab", 8)
						}
					}
					s.stop()
					time.Sleep(limit)
					s.restart()
					s.totals("8 in 1, 0 stale, 0 gone")
					time.Sleep(time.Second)
					s.totals("null in 1, 1 stale, 0 gone")
					if got := s.rooms[site.Key{Gateway: "gw", Room: "lab"}].StaleAfter; got != limit {
						t.Errorf("the sink was told %v", got)
					}
				})
			})
		}
	}
}

func TestRenamedOrMovedRoomCountsOnce(t *testing.T) {
	for name, change := range map[string]func(*campus) (gateway record.ID, place string){
		"renamed": func(*campus) (record.ID, string) { return "gw", "cp/1/studio" },
		"to another gateway": func(s *campus) (record.ID, string) {
			s.send("gw/sensors/air", "")
			return "new", "annex/0/lab"
		},
		"gateway replaced": func(s *campus) (record.ID, string) {
			s.send("gw/status", "offline")
			return "new", "cp/1/lab"
		},
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(s *campus) {
				s.describe("gw", "air", "cp/1/lab")
				s.report("gw", "cp/1/lab", 8)
				time.Sleep(time.Minute)
				gateway, place := change(s)
				s.describe(gateway, "air", place)
				s.report(gateway, place, 7)
				s.totals("7 in 1, 0 stale, 1 gone")
				time.Sleep(time.Hour)
				s.report(gateway, place, 6)
				s.totals("6 in 1, 0 stale, 0 gone")

				// And back again, with the other gateway just switched off.
				time.Sleep(time.Minute)
				s.send("new/status", "offline")
				s.describe("gw", "air", "cp/1/lab")
				s.report("gw", "cp/1/lab", 5)
				if name != "to another gateway" { // There it had another place, and so is another room.
					s.totals("5 in 1, 0 stale, 1 gone")
				}
			})
		})
	}
}

func TestRoomOnAnotherFloorLeavesTheOldAtOnce(t *testing.T) {
	withSite(t, func(s *campus) {
		s.describe("gw", "air", "cp/1/lab")
		s.report("gw", "cp/1/lab", 8)
		s.describe("gw", "air", "cp/2/lab")
		s.totals("null in 0, 0 stale, 1 gone")
		time.Sleep(s.interval)
		s.report("gw", "cp/2/lab", 7)
		s.totals("7 in 1, 0 stale, 0 gone")
	})
}

func TestTwoRoomsOfOneNameAreTwo(t *testing.T) {
	withSite(t, func(s *campus) {
		for range 2 {
			time.Sleep(s.interval)
			for _, gateway := range []record.ID{"a", "b"} {
				time.Sleep(time.Second)
				s.describe(gateway, "air", "cp/1/lab")
				s.report(gateway, "cp/1/lab", 4)
			}
			s.totals("8 in 2, 0 stale, 0 gone")
		}
		s.send("a/status", "offline")
		s.totals("8 in 2, 0 stale, 0 gone")
		time.Sleep(time.Hour)
		s.report("b", "cp/1/lab", 4)
		s.totals("4 in 2, 1 stale, 0 gone")
	})
}

func TestBacklogOfARenamedRoomDoesNotBringItBack(t *testing.T) {
	withSite(t, func(s *campus) {
		s.describe("gw", "air", "cp/1/studio")
		time.Sleep(2 * time.Minute)
		s.report("gw", "cp/1/lab", 8)
		s.report("gw", "cp/1/studio", 7)
		s.totals("7 in 1, 0 stale, 1 gone")
	})
}

func TestRoomWithoutADescriptorCounts(t *testing.T) {
	withSite(t, func(s *campus) {
		s.report("silent", "cp/1/hall", 1)
		var many []string
		for i := range 2 * maxListed {
			many = append(many, fmt.Sprint("cp/1/room-", i))
		}
		s.describe("gw", "air-handler", many...)
		s.report("gw", many[len(many)-1], 2)
		time.Sleep(s.interval)
		s.report("gw", "cp/1/lab", 4) // Its descriptor was lost.
		s.totals("7 in 3, 0 stale, 0 gone")
	})
}

func TestRoomsOfAnEarlierStateFileCount(t *testing.T) {
	withSite(t, func(s *campus) {
		put := func(table state.Table[json.RawMessage], key, value string) {
			table.Put(s.State, key, new(json.RawMessage(value)))
		}
		put("gateways", "gw", `{"presence":"online","heard":"2000-01-01T00:00:00Z","book":{},"counters":{}}`)
		put("sensors", "gw/air", `{"id":"air","driver":"mqtt","rooms":["lab"],"quantities":["co2"],"health":"ok"}`)
		put("rooms", "gw/lab", text(sample(3)))
		if err := s.State.Commit(); err != nil {
			t.Fatal(err)
		}
		s.restart()
		s.describe("gw", "other", "cp/1/hall")
		s.totals("3 in 1, 0 stale, 0 gone")
		s.describe("gw", "air", "cp/1/hall")
		s.totals("null in 0, 0 stale, 1 gone")
	})
}
