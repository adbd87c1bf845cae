package sensors

import (
	"fmt"
	"time"

	"roomgate/drivers"
)

// shortestSilence keeps a fast sensor's few lost readings out of the log.
const shortestSilence = 10 * time.Second

// startSilenceTimer has a sensor logged that stops sending. The pipeline cannot
// tell when all of a room's sensors have, since no slot goes out then.
func (s *Sensor) startSilenceTimer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.lastDelivery, s.state.silence = time.Now(), time.AfterFunc(s.silentAfter, s.noteSilence)
}

func (s *Sensor) stopSilenceTimer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.silence != nil {
		s.state.silence.Stop()
		s.state.silence = nil
	}
}

func (s *Sensor) noteSilence() {
	s.mu.Lock()
	defer s.unlockChanged()
	if st := &s.state; st.silence != nil && time.Since(st.lastDelivery) >= s.silentAfter && !st.quiet && !st.down {
		st.quiet, st.logged = true, s.faults.Warn(s.log, "is silent", s.silence())
	}
}

// silence needs s.mu held.
func (s *Sensor) silence() error {
	quiet := time.Since(s.state.lastDelivery).Round(time.Second)
	if s.state.problem != nil {
		return fmt.Errorf("no reading for %v: %w", quiet, s.state.problem)
	}
	if device, ok := s.Device.(drivers.Subscribed); ok {
		return fmt.Errorf("no reading on %s for %v; check its battery, the topic and the broker's ACL, or set hold if it reports seldom", device.Topic(), quiet)
	}
	return fmt.Errorf("no reading for %v; try `roomgate read --trace %s`", quiet, s.ID)
}
