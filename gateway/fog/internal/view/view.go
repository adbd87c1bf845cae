// Package view keeps each room's newest record, and sums them by floor and building.
//
// It has no clock, lock or I/O. A stale room still counts, with its last
// estimate; the sums say how much of them that is.
package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"roomgate/gateway/fog/internal/revision"
	"roomgate/gateway/record"
)

// maxValues is the most values that are kept of one room.
const maxValues = 64

// Key names a room, whose id is unique only on its gateway.
type Key struct{ Gateway, Room record.ID }

// View is the state of all rooms.
type View struct {
	staleAfter time.Duration
	rooms      map[Key]record.Transaction
}

// New returns an empty view, in which a record is stale once it is that old.
func New(staleAfter time.Duration) *View {
	return &View{staleAfter, map[Key]record.Transaction{}}
}

// Apply takes a record, and returns what now stands for its room if that has changed.
func (v *View) Apply(tx record.Transaction, now time.Time) (stands record.Transaction, changed bool) {
	key := Key{tx.Gateway, tx.Room}
	held, known := v.rooms[key]
	switch {
	case !known, tx.Time.After(held.Time):
	case tx.Time.Equal(held.Time):
		var outcome revision.Outcome
		if tx, outcome = revision.Apply(held, tx); outcome == revision.Kept {
			return held, false
		}
	case held.Time.Sub(now) > v.staleAfter && tx.Time.Sub(now) <= v.staleAfter:
		// A wrong clock must not freeze the room until its date comes.
	default:
		return held, false
	}
	v.rooms[key] = gist(tx)
	return v.rooms[key], true
}

// gist keeps what the view shows, at a bounded size.
func gist(tx record.Transaction) record.Transaction {
	kept := record.Transaction{
		Version: tx.Version, Gateway: tx.Gateway, Time: tx.Time, Building: tx.Building, Floor: tx.Floor, Room: tx.Room,
		Rev: tx.Rev, Values: slices.Clone(tx.Values[:min(len(tx.Values), maxValues)]),
	}
	if tx.Clock == record.Unsynced {
		kept.Clock = record.Unsynced
	}
	if tx.Occupancy != nil {
		o := *tx.Occupancy
		o.Range, o.Model = o.Class.Range(), record.Model(fmt.Sprintf("%.64s", o.Model))
		kept.Occupancy = &o
	}
	return kept
}

// Trim removes the rooms that unwanted picks. If over limit are left, it
// removes the oldest, and a tenth more so as not to sort at every call.
func (v *View) Trim(limit int, unwanted func(Key, time.Time) bool) (removed []Key) {
	for key, tx := range v.rooms {
		if unwanted(key, tx.Time) {
			removed = append(removed, key)
			delete(v.rooms, key)
		}
	}
	if len(v.rooms) <= limit {
		return removed
	}
	byAge := slices.SortedFunc(maps.Keys(v.rooms), func(a, b Key) int { return v.rooms[a].Time.Compare(v.rooms[b].Time) })
	for _, key := range byAge[:len(byAge)-limit+limit/10] {
		removed = append(removed, key)
		delete(v.rooms, key)
	}
	return removed
}

// Len returns the number of rooms.
func (v *View) Len() int { return len(v.rooms) }

// Sum is the state of some rooms together.
type Sum struct {
	Rooms    int   `json:"rooms"`
	Occupied int   `json:"occupied"`
	People   int64 `json:"people"`
	// StaleRooms and StalePeople are included in Rooms and People.
	StaleRooms  int   `json:"stale_rooms"`
	StalePeople int64 `json:"stale_people"`
}

// Site is all buildings. Every list in it is sorted by id.
type Site struct {
	Sum
	Buildings []Building `json:"buildings"`
}

// Building is the rooms of any gateway that name it.
type Building struct {
	ID record.ID `json:"id"`
	Sum
	Floors []Floor `json:"floors"`
}

// Floor is a part of a building.
type Floor struct {
	ID record.ID `json:"id"`
	Sum
	RoomList []Room `json:"room_list"`
}

// Room is a room's newest record.
type Room struct {
	ID        record.ID         `json:"id"`
	Gateway   record.ID         `json:"gateway"`
	Time      time.Time         `json:"time"`
	Rev       int               `json:"rev"`
	Stale     bool              `json:"stale"`
	Values    record.Values     `json:"values"`
	Occupancy *record.Occupancy `json:"occupancy,omitempty"`
}

// Site returns the state at now. Later changes to the view leave it alone.
func (v *View) Site(now time.Time) Site {
	site := Site{Buildings: []Building{}}
	for _, tx := range slices.SortedFunc(maps.Values(v.rooms), byPlace) {
		if n := len(site.Buildings); n == 0 || site.Buildings[n-1].ID != tx.Building {
			site.Buildings = append(site.Buildings, Building{ID: tx.Building})
		}
		building := &site.Buildings[len(site.Buildings)-1]
		if n := len(building.Floors); n == 0 || building.Floors[n-1].ID != tx.Floor {
			building.Floors = append(building.Floors, Floor{ID: tx.Floor})
		}
		floor := &building.Floors[len(building.Floors)-1]
		room := Room{tx.Room, tx.Gateway, tx.Time, tx.Rev, now.Sub(tx.Time).Abs() > v.staleAfter, tx.Values, tx.Occupancy}
		floor.RoomList = append(floor.RoomList, room)
		for _, sum := range []*Sum{&site.Sum, &building.Sum, &floor.Sum} {
			sum.add(room)
		}
	}
	return site
}

func byPlace(a, b record.Transaction) int {
	return cmp.Or(cmp.Compare(a.Building, b.Building), cmp.Compare(a.Floor, b.Floor), cmp.Compare(a.Room, b.Room), cmp.Compare(a.Gateway, b.Gateway))
}

func (s *Sum) add(room Room) {
	o := cmp.Or(room.Occupancy, &record.Occupancy{})
	s.Rooms++
	s.People += int64(o.Count)
	if o.Occupied {
		s.Occupied++
	}
	if room.Stale {
		s.StaleRooms++
		s.StalePeople += int64(o.Count)
	}
}
