package sensors

import (
	"fmt"
	"time"

	"roomgate/drivers"
)

// shortestQuiet keeps a fast sensor's few lost readings out of the log.
const shortestQuiet = 10 * time.Second

// watchForSilence logs a sensor that has stopped sending. The pipeline cannot
// tell when all of a room's sensors have, since no slot goes out then.
func (s *Sensor) watchForSilence() (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := &s.state
	st.spoke, st.silence = time.Now(), time.AfterFunc(s.quietAfter, s.fellSilent)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if st.silence != nil {
			st.silence.Stop()
			st.silence = nil
		}
	}
}

func (s *Sensor) fellSilent() {
	s.mu.Lock()
	defer s.unlockChanged()
	if st := &s.state; st.silence != nil && time.Since(st.spoke) >= s.quietAfter && !st.quiet && !st.down {
		st.quiet, st.logged = true, s.faults.Warn(s.log, "is silent", s.silence())
	}
}

// silence needs s.mu held.
func (s *Sensor) silence() error {
	quiet := time.Since(s.state.spoke).Round(time.Second)
	if s.state.problem != nil {
		return fmt.Errorf("no reading for %v: %w", quiet, s.state.problem)
	}
	if device, ok := s.Device.(drivers.Subscribed); ok {
		return fmt.Errorf("no reading on %s for %v; check its battery, the topic and the broker's ACL, or set hold if it reports seldom", device.Topic(), quiet)
	}
	return fmt.Errorf("no reading for %v; try `roomgate read --trace %s`", quiet, s.ID)
}
