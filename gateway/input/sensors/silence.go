package sensors

import (
	"fmt"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/model/record"
)

const (
	// shortestSilence keeps a fast sensor's few lost readings out of the log.
	shortestSilence = 10 * time.Second
	// After so many messages, a field that none has had is a fault.
	fieldPatience = 3
)

// startSilenceTimer has a sensor logged that stops sending. The pipeline cannot
// tell when all of a room's sensors have, since no slot goes out then.
func (s *Sensor) startSilenceTimer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := &s.state
	if st.lastDelivery.IsZero() {
		st.lastDelivery = time.Now()
	}
	st.silence = time.AfterFunc(max(s.silentAfter-time.Since(st.lastDelivery), s.silentAfter/2), s.noteSilence)
}

func (s *Sensor) stopSilenceTimer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.silence != nil {
		s.state.silence.Stop()
		s.state.silence = nil
	}
}

// noteSilence goes by the value that is due soonest, as any message would do.
func (s *Sensor) noteSilence() {
	patience := s.silentAfter
	if holds := s.sink.Holds(s.ID, s.Rooms); len(holds) > 0 {
		patience = max(patience, slices.Min(holds))
	}
	s.mu.Lock()
	defer s.unlockChanged()
	switch st, quiet := &s.state, time.Since(s.state.lastDelivery); {
	case st.silence == nil || st.quiet || st.down || quiet < s.silentAfter:
	case quiet < patience:
		st.silence.Reset(patience - quiet)
	default:
		st.quiet, st.logged = true, s.faults.Warn(s.log, "is silent", s.silence())
	}
}

// The rest needs s.mu held.

func (s *Sensor) noteLife(now time.Time) {
	st := &s.state
	if (st.down || st.quiet) && st.logged {
		s.log.Info("is working again")
	}
	st.quiet, st.lastDelivery = false, now
	if st.silence != nil {
		st.silence.Reset(s.silentAfter)
	}
}

func (s *Sensor) silence() error {
	quiet := time.Since(s.state.lastDelivery).Round(time.Second)
	if s.state.problem != nil {
		return fmt.Errorf("no reading for %v: %w", quiet, s.state.problem)
	}
	if device, ok := s.Device.(drivers.Subscribed); ok {
		return fmt.Errorf("no reading on %s for %v; check its battery, the topic and the broker's ACL", device.Topic(), quiet)
	}
	return fmt.Errorf("no reading for %v; try `roomgate read --trace %s`", quiet, s.ID)
}

// neverCame names the topic or the field that nothing has ever come for, and
// reports whether that is a fault yet.
func (s *Sensor) neverCame() (problem string, isFault bool) {
	st := &s.state
	i := slices.IndexFunc(st.channels, func(c channelState) bool { return !c.hasCome })
	switch device, subscribed := s.Device.(drivers.Subscribed); {
	case i < 0 || st.messages == 0 && !subscribed:
		return "", false
	case st.messages == 0:
		return fmt.Sprintf("nothing has come on %s yet", device.Topic()), false
	}
	read := s.Reads[i]
	return fmt.Sprintf("no message has had %q yet; check from in read.%s with `roomgate read --trace %s`", read.Channel, read.Quantity, s.ID),
		st.messages >= fieldPatience && read.Quantity != record.Battery && !read.Quantity.IsState() // Those are sent rarely.
}
