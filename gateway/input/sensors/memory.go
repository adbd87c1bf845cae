package sensors

import (
	"encoding/json"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/input/sensors/internal/devclock"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/logs"
)

const (
	// saveDelay lets the sensors that change together share a write.
	saveDelay = time.Second
	// saveGap is the least time between two writes.
	saveGap = 5 * time.Second
)

// remembered is what a restart must not forget of a sensor.
type remembered struct {
	Driver string `json:"driver"`
	Topic  string `json:"topic,omitempty"`
	// Come are the channels that it has ever delivered.
	Come   []drivers.ChannelName `json:"come,omitempty"`
	Silent bool                  `json:"silent,omitempty"`
	// Quiet is the running time since it was last heard.
	Quiet  time.Duration  `json:"quiet_ns,omitempty"`
	Vitals vitals         `json:"vitals,omitzero"`
	Clock  devclock.Clock `json:"clock,omitzero"`
}

// memory keeps the sensors' health in the state folder. It writes when that
// changes and at a stop, and not for each reading.
type memory struct {
	path     string
	log      *slog.Logger
	failures logs.Throttle

	// writing is held for a whole write, and taken before mu.
	writing sync.Mutex
	// written is the last write, without what is not worth one of its own.
	written []byte

	mu      sync.Mutex
	set     *Set
	pending *time.Timer
	savedAt time.Time
}

// Remember goes on from the health that the last run left in the state folder,
// and keeps it there. Call it before Start.
func (set *Set) Remember(stateDir string, log *slog.Logger) {
	set.memory = &memory{path: filepath.Join(stateDir, "sensors.json"), log: log, set: set}
	var all map[record.ID]remembered
	if err := disk.ReadJSON(set.memory.path, &all); err != nil {
		log.Warn("the sensors' health starts afresh, as "+set.memory.path+" cannot be read", "error", err)
	}
	for _, s := range set.sensors {
		if before, ok := all[s.ID]; ok {
			s.recall(before)
		}
	}
}

func (s *Sensor) topic() string {
	if device, ok := s.Device.(drivers.Subscribed); ok {
		return device.Topic()
	}
	return ""
}

// remembered needs s.mu held.
func (s *Sensor) remembered() remembered {
	st := &s.state
	r := remembered{Driver: s.Driver, Topic: s.topic(), Silent: st.quiet, Vitals: st.vitals, Clock: st.clock}
	if !st.lastDelivery.IsZero() && !s.Paused {
		r.Quiet = time.Since(st.lastDelivery)
	}
	for i, channel := range st.channels {
		if channel.hasCome {
			r.Come = append(r.Come, s.Reads[i].Channel)
		}
	}
	return r
}

// recall assumes that the same id, driver and topic mean the same device. One
// that is polled shows its health at once.
func (s *Sensor) recall(r remembered) {
	if r.Driver != s.Driver || r.Topic != s.topic() {
		return
	}
	st := &s.state
	st.vitals, st.toldVitals, st.clock, st.messages = r.Vitals, r.Vitals.Vitals, r.Clock, min(len(r.Come), 1)
	for i := range st.channels {
		st.channels[i].hasCome = slices.Contains(r.Come, s.Reads[i].Channel)
	}
	if !s.Polled && !s.Paused {
		st.quiet, st.logged, st.lastDelivery = r.Silent, r.Silent, time.Now().Add(-max(r.Quiet, 0))
	}
}

func (m *memory) follow(set *Set) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.set = set
	}
}

// saveSoon never blocks.
func (m *memory) saveSoon() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.pending == nil && m.set != nil {
		m.pending = time.AfterFunc(max(saveDelay, saveGap-time.Since(m.savedAt)), func() { m.save(false) })
	}
}

// save writes for the last time if final is set.
func (m *memory) save(final bool) {
	if m == nil {
		return
	}
	m.writing.Lock()
	defer m.writing.Unlock()
	m.mu.Lock()
	set := m.set
	if m.pending != nil {
		m.pending.Stop()
	}
	m.pending = nil
	if final {
		m.set = nil
	}
	m.mu.Unlock()
	if set == nil {
		return
	}
	all, lasting := map[record.ID]remembered{}, map[record.ID]remembered{}
	for _, s := range set.sensors {
		s.mu.Lock()
		r := s.remembered()
		if !final && !r.Silent {
			r.Quiet = 0 // It may be heard before a crash, which writes nothing.
		}
		all[s.ID] = r
		r.Quiet, r.Vitals, r.Clock = 0, vitals{SaysLow: r.Vitals.BatteryLow}, devclock.Clock{Told: r.Clock.Told}
		lasting[s.ID] = r
		s.mu.Unlock()
	}
	essence, _ := json.Marshal(lasting) // Its numbers are finite.
	if len(all) == 0 || !final && slices.Equal(essence, m.written) {
		return
	}
	if err := disk.ReplaceJSON(m.path, all); err != nil {
		m.failures.Warn(m.log, "cannot save the sensors' health", err)
		return
	}
	m.written = essence
	m.mu.Lock()
	defer m.mu.Unlock()
	m.savedAt = time.Now()
}
