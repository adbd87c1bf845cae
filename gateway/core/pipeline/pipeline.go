// Package pipeline takes readings through ordering and occupancy into the
// store's outbox. It knows no MQTT.
//
// A [Pipeline] belongs to one goroutine, which drives it in virtual time with
// [Pipeline.Replay] or in real time with [Live.Run]. Each commit holds the
// waiting readings, the records and the estimators' state of one instant, so a
// crash falls back to an earlier instant and never to a mixture.
package pipeline

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"roomgate/gateway/core/history"
	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/outbox"
	"roomgate/gateway/core/query"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// Config is what a pipeline joins and where the records go.
type Config struct {
	record.Site
	// Models are those of the rooms that have a trained estimator.
	Models map[record.ID]*occupancy.Model
	// Epoch is random if left out.
	Epoch record.Epoch
	// NoOutbox is for a run whose records go to OnRecord alone.
	NoOutbox bool
	// Punctual is for a replay whose readings arrive at their stamps. It need
	// keep no history.
	Punctual bool
	// OnRecord, if set, sees each record, which it must not keep.
	OnRecord func(*record.Transaction)
	// OnJoin, if set, sees each transaction with its values' stamps and delays.
	OnJoin func(ordering.Transaction)
	Log    *slog.Logger
}

// room is a room at work.
type room struct {
	record.Room
	// estimator is nil in a room that is no longer configured.
	estimator *occupancy.Estimator
	windows   []*query.Window
	sources   []source
	// counts is how many sources each quantity has.
	counts map[record.Quantity]int
}

// Pipeline is not safe for concurrent use, but for its outbox's readers.
type Pipeline struct {
	config Config
	store  *store.Store
	writer *store.Writer
	past   past
	keeper *history.Keeper
	// tending is set while the keeper has more to do.
	tending bool
	machine *ordering.Machine
	rooms   map[ordering.RoomID]*room
	outbox  *outbox.Outbox
	// virtual is set for a replay, which nobody will resume.
	virtual bool
	timekeeping
	space   spaceState
	timings *timings
	commits *atomic.Uint64

	// These are reused for each record.
	record   record.Transaction
	evidence record.Values
	scratch  []byte
}

// Open goes on from what the store holds. That may be from another
// configuration: readings that wait for a room or sensor that is gone still
// go out.
func Open(config Config, st *store.Store) (*Pipeline, error) {
	if config.Epoch == "" {
		config.Epoch = randomEpoch()
	}
	w := st.Writer()
	w.SetQuota(store.Bytes(config.Quota))
	history.Rename(st, config.Rooms)
	past := pastFor(config, w)
	p := &Pipeline{
		config: config, store: st, writer: w, past: past, timekeeping: resumeTime(w), timings: &timings{}, commits: new(atomic.Uint64),
		machine: ordering.New(config.ordering(), &tempStore{writer: w, past: past}),
		keeper:  history.NewKeeper(w, max(config.History, config.Ordering.ReviseFor), config.Summaries),
		rooms:   map[ordering.RoomID]*room{},
		outbox:  outbox.Open(st, config.Site, config.Log),
	}
	saved := p.loadRooms()
	if st.Salvaged() != nil {
		if err := catchUp(st, saved); err != nil {
			return nil, err
		}
	}
	for _, r := range config.Rooms {
		room := &room{Room: r, estimator: occupancy.NewMassBalance(r)}
		if model := config.Models[r.ID]; model != nil {
			room.estimator = model.NewEstimator(r)
		}
		p.addRoom(room, p.withCalibration(room.ID, saved[room.ID]))
		delete(saved, room.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(saved)) {
		if _, _, waits := w.Pending(store.Room(id), 0); waits {
			former := record.Room{ID: id, Building: cmp.Or(saved[id].building, "main"), Floor: cmp.Or(saved[id].floor, "0"), Interval: time.Millisecond}
			p.addRoom(&room{Room: former}, saved[id])
		}
	}
	p.keeper.Note(config.Rooms...)
	p.holdIfFull()
	return p, w.Commit()
}

func randomEpoch() record.Epoch {
	var random [4]byte
	_, _ = rand.Read(random[:]) // It never fails.
	return record.Epoch(hex.EncodeToString(random[:]))
}

func (p *Pipeline) loadRooms() map[record.ID]savedRoom {
	saved := map[record.ID]savedRoom{}
	for id, data := range p.writer.Rooms() {
		if room, ok := decodeRoom(data); ok {
			saved[record.ID(id)] = room
		} else {
			p.config.Log.Warn("its saved state cannot be read, so it starts afresh", "room", id)
		}
	}
	return saved
}

// withCalibration is for a room that has run under two ids before they were
// joined. The estimate goes on from the one that has seen more, as after an outage.
func (p *Pipeline) withCalibration(id record.ID, saved savedRoom) savedRoom {
	most := saved.readings()
	for _, data := range p.writer.FormerStates(store.Room(id)) {
		if former, ok := decodeRoom(data); ok && former.readings() > most {
			saved.estimator, saved.totals, most = former.estimator, former.totals, former.readings()
		}
	}
	return saved
}

// catchUp keeps rooms whose state a salvage has set back, or lost, from sending
// the slots in their history as first versions again.
func catchUp(st *store.Store, saved map[record.ID]savedRoom) error {
	return st.History("", 0, store.EndOfTime, func(past store.Past) error {
		room, slot := saved[record.ID(past.Room)], ordering.Stamp(past.Slot)
		if state := &room.ordering; (!state.Started || slot > state.Highest) && !history.IsImported(past) {
			state.Started, state.Last, state.Highest = true, slot, slot
			saved[record.ID(past.Room)] = room
		}
		return nil
	})
}

func (p *Pipeline) addRoom(room *room, saved savedRoom) {
	if room.estimator != nil && len(saved.estimator) > 0 {
		if err := room.estimator.Restore(saved.estimator); err != nil {
			p.config.Log.Warn("its occupancy estimate starts afresh", "room", room.ID, "error", err)
		}
	}
	id := ordering.RoomID(room.ID)
	p.rooms[id] = room
	joined := ordering.Room{ID: id, Interval: room.Interval, Timeout: room.Timeout}
	room.counts, room.sources = map[record.Quantity]int{}, slices.Grow(room.sources, len(room.Sources))
	for _, s := range room.Sources {
		sensor := sensorFor(s)
		joined.Sensors = append(joined.Sensors, sensor)
		room.sources = append(room.sources, source{Source: s, name: sensor.Quantity, total: saved.totals[sensor.Quantity]})
		room.counts[s.Quantity]++
	}
	p.machine.AddRoom(ordering.Now{Uptime: p.resumed}, joined, saved.ordering)
	p.openWindows(room, saved.ordering)
}

// Rooms returns the configured rooms, with all the ids that they have had.
func (p *Pipeline) Rooms() []record.Room {
	rooms := make([]record.Room, len(p.config.Rooms))
	for i, room := range p.config.Rooms {
		rooms[i] = history.WithPast(p.store, room)
	}
	return rooms
}

// Outbox returns the view of one of the uplinks.
func (p *Pipeline) Outbox(uplink record.ID) *outbox.Reader { return p.outbox.Reader(uplink) }

// advance publishes all that can go out now, and returns how many records.
func (p *Pipeline) advance(now ordering.Now) (int, error) {
	for released := 0; ; released++ {
		if err := p.commitIfFull(now); err != nil {
			return released, err
		}
		p.space.held = p.heldFor() > 0
		if p.space.held {
			return released, nil
		}
		tx, ok := p.machine.Next(now)
		if !ok {
			return released, nil
		}
		p.publish(tx)
	}
}

// commitIfFull keeps a burst from taking much memory, or more space than is left.
func (p *Pipeline) commitIfFull(now ordering.Now) error {
	if p.writer.IsFull() {
		return p.commit(now)
	}
	return nil
}

func (p *Pipeline) commit(now ordering.Now) error { return p.commitThen(now, func() {}) }

// commitThen makes everything durable, and then shows the records to the uplinks and calls done.
func (p *Pipeline) commitThen(now ordering.Now, done func()) error {
	if !p.virtual {
		p.machine.Save(p.saveRoom)
	}
	p.outbox.Save(now.Uptime)
	p.prune(now)
	if p.writer.Changes() > 0 {
		p.saveClocks(now)
	}
	err := p.writer.CommitThen(func() {
		p.commits.Add(1)
		p.outbox.Announce()
		p.timings.reach(p.outbox.Last(), 0)
		done()
	})
	if err != nil {
		return err
	}
	return p.manageSpace()
}

func (p *Pipeline) saveRoom(id ordering.RoomID, state ordering.RoomState) {
	room := p.rooms[id]
	p.scratch = appendRoom(p.scratch[:0], room, state)
	front := len(p.scratch)
	if room.estimator != nil {
		p.scratch = room.estimator.AppendState(p.scratch)
	}
	p.writer.SetRoom(store.Room(id), p.scratch[:front], p.scratch[front:])
}
