package site

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

var now = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func room(building, floor, id record.ID, age time.Duration, rev, people int) record.Transaction {
	o := record.NewOccupancy(people, 1, record.Forest)
	return record.Transaction{Gateway: "gw", Building: building, Floor: floor, Room: id, Time: now.Add(-age), Rev: rev, Occupancy: &o}
}

func TestSums(t *testing.T) {
	v := New(15 * time.Minute)
	for _, tx := range []record.Transaction{
		room("a", "1", "lab", 0, 0, 99), room("a", "1", "lab", 0, 1, 8), room("a", "1", "lab", 0, 0, 99), room("a", "1", "lab", time.Minute, 5, 99),
		room("a", "1", "hall", time.Hour, 0, 3),
		room("b", "0", "office", time.Minute, 0, 99), room("a", "2", "office", 0, 0, 0),
		room("b", "0", "wrong-clock", -time.Hour, 0, 99), room("b", "0", "wrong-clock", 0, 0, 1),
		{Gateway: "other", Building: "b", Floor: "0", Room: "lab", Time: now},
	} {
		v.Apply(tx, now)
	}
	site := v.Site(now)
	a, b := site.Buildings[0], site.Buildings[1]
	var got string
	for _, s := range []Sum{site.Sum, a.Sum, a.Floors[0].Sum, a.Floors[1].Sum, b.Sum, v.Site(now.Add(time.Hour)).Sum} {
		got += fmt.Sprint([]int64{int64(s.Rooms), int64(s.Occupied), *cmp.Or(s.People, new(int64(-1))), int64(s.StaleRooms), s.StalePeople})
	}
	if want := "[5 2 9 1 3][3 1 8 1 3][2 1 8 1 3][1 0 0 0 0][2 1 1 0 0][5 0 -1 5 12]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTrimRemovesTheOldest(t *testing.T) {
	v := New(time.Minute)
	for i := range 22 {
		v.Apply(room("a", "1", record.ID(fmt.Sprint(i)), time.Duration(i)*time.Hour, 0, 1), now)
	}
	removed := v.Trim(20, func(key Key, _ time.Time) bool { return key.Room == "0" })
	if got := fmt.Sprint(removed, v.Len()); got != "[{gw 0} {gw 21} {gw 20} {gw 19}] 18" {
		t.Error(got)
	}
}

func TestStaleAfterThatIsSetOverrulesTheInterval(t *testing.T) {
	v := New(time.Minute)
	v.SetGateway("gw", Gateway{Rooms: []record.Room{{Building: "a", Floor: "1", ID: "lab", Interval: time.Hour, Timeout: time.Hour}}, Listed: now})
	v.Apply(room("a", "1", "lab", 2*time.Minute, 0, 1), now)
	if sum := v.Site(now).Sum; sum.StaleRooms != 1 {
		t.Errorf("%+v", sum)
	}
}

func TestRemovedRoomKeepsItsInterval(t *testing.T) {
	v, tx := New(0), room("a", "1", "lab", 50*time.Minute, 0, 8)
	v.Apply(tx, now)
	v.SetGateway("gw", Gateway{Rooms: []record.Room{{Building: "a", Floor: "1", ID: "lab", Interval: time.Hour}}, Listed: now})
	v.Review(now)
	v.SetGateway("gw", Gateway{Listed: now})
	if states, _ := v.Review(now); states[Key{"gw", "lab"}].StaleAfter != 2*time.Hour || v.Site(now).GoneRooms != 1 {
		t.Errorf("states %+v, site %+v", states, v.Site(now))
	}
}

// The state file has nanoseconds, where a descriptor has milliseconds.
func TestTimingIsStoredAsInFormat1(t *testing.T) {
	v := New(0)
	entry := v.Apply(room("a", "1", "lab", 0, 0, 8), now)
	v.SetGateway("gw", Gateway{Rooms: []record.Room{
		{Building: "a", Floor: "1", ID: "lab", Interval: time.Minute, Timeout: time.Second},
		{Building: "a", Floor: "1", ID: "lab", Interval: time.Second, Timeout: 2 * time.Second},
	}})
	v.Review(now)
	stored, err := json.Marshal(entry)
	if want := `"timing":{"Interval":60000000000,"Timeout":2000000000}`; err != nil || !strings.Contains(string(stored), want) {
		t.Errorf("got %s, %v; want %s", stored, err, want)
	}
}
