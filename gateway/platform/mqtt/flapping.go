package mqtt

import (
	"fmt"
	"time"
)

const (
	// A link flaps from dropLimit drops, each within steadyAfter of the last, until it
	// has had none for that long.
	dropLimit   = 5
	steadyAfter = 10 * time.Minute
)

// flapping keeps a link that comes and goes out of the journal.
type flapping struct {
	drops  int
	logged map[string]bool // the faults since it began to flap
	timer  *time.Timer
}

func (f *flapping) on() bool { return f.drops >= dropLimit }

func (f *flapping) reset() {
	if f.timer != nil {
		f.timer.Stop()
	}
	*f = flapping{}
}

// hasLogged lets each fault of a flapping link through once.
func (f *flapping) hasLogged(fault string) bool {
	logged := f.logged[fault]
	if f.on() {
		f.logged[fault] = true
	}
	return logged
}

func (h *Monitor) noteDrop() {
	f := &h.flapping
	f.drops++
	if f.drops == dropLimit {
		f.logged = map[string]bool{h.status.Problem: true}
		h.log.Warn("the link is flapping", "broker", h.status.Broker, "error", fmt.Errorf(
			"it has dropped %d times; check the cable or the radio, and the broker's log; further drops are only counted, until there is none for %.0f minutes",
			dropLimit, steadyAfter.Minutes()))
	}
	if f.timer != nil {
		f.timer.Stop()
	}
	drops := f.drops
	f.timer = time.AfterFunc(steadyAfter, func() { h.endFlapping(drops) })
}

func (h *Monitor) endFlapping(drops int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.flapping.drops != drops {
		return
	}
	switch {
	case !h.flapping.on():
	case h.status.Problem == "":
		h.log.Info(fmt.Sprintf("connected, and steady again after %d drops", drops), "broker", h.status.Broker)
	default:
		h.log.Warn(fmt.Sprintf("still not working, after %d drops", drops), "broker", h.status.Broker, "error", h.status.Problem)
	}
	h.flapping.reset()
}
