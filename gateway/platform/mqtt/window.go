package mqtt

import "time"

const (
	// usualLimit is the least that brokers allow by default. The pipeline does
	// not let so many wait for long.
	usualLimit = 10
	// firstProbe is the first silence that is tried for a smaller limit.
	firstProbe = 250 * time.Millisecond
	// prompt is soon enough for a message to have been waiting at the broker.
	prompt = 100 * time.Millisecond
	// A limit is taken for true after so many rounds in a row; an unusual
	// one only for so long.
	evidenceNeeded = 2
	trustFor       = time.Hour
)

// window learns at how many unacknowledged messages a broker stops sending.
// MQTT 3.1.1 does not tell, but it is no less than the most ever unacknowledged.
type window struct {
	unacked, most int
	// evidence counts the rounds that most has looked like the limit, the last at lastEvidence.
	evidence     int
	lastEvidence time.Time
	// probe is how long to wait, with most unacknowledged, for one more.
	probe time.Duration
	// freed is when acknowledgements went out with most unacknowledged, until the next message.
	freed time.Time
}

// received returns the silence after this message that suggests a waiting
// broker, or zero if the broker is known to have room.
func (w *window) received(now time.Time) time.Duration {
	if w.isKnown() && w.most < usualLimit && now.Sub(w.lastEvidence) > trustFor {
		w.evidence, w.probe = 0, firstProbe
	} else if !w.isKnown() && !w.freed.IsZero() {
		w.evaluate(now)
	}
	w.freed = time.Time{}
	w.unacked++
	switch {
	case w.unacked < w.most:
		return 0
	case w.unacked > w.most:
		w.most, w.evidence, w.probe = w.unacked, 0, max(w.probe, firstProbe)
	case w.isKnown():
		return time.Nanosecond
	}
	return w.probe
}

func (w *window) isKnown() bool { return w.evidence >= evidenceNeeded }

// evaluate looks at a round that ended with most unacknowledged. Mistaking a small limit costs many
// commits, so that takes a message right behind the acknowledgements. No two
// probes are alike, or a sensor's rhythm could pass for it.
func (w *window) evaluate(now time.Time) {
	if w.most >= usualLimit || now.Sub(w.freed) < prompt {
		w.evidence, w.lastEvidence, w.probe = w.evidence+1, now, min(w.probe/3, time.Second)
	} else {
		w.evidence, w.probe = 0, min(4*w.probe, time.Minute)
	}
}

func (w *window) acknowledged() {
	if w.unacked == w.most {
		w.freed = time.Now()
	}
	w.unacked--
}

// isBusy reports whether messages are piling up for one commit, and the broker
// has room for many more.
func (w *window) isBusy() bool { return w.unacked > usualLimit && w.unacked+usualLimit < w.most }
