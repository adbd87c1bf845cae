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
	// A limit is taken for true after so many signs in a row; an unusual
	// one only for so long.
	signsNeeded = 2
	trustFor    = time.Hour
)

// window learns at how many unacknowledged messages a broker stops sending.
// MQTT 3.1.1 does not tell, but it is no less than the most ever owed.
type window struct {
	owed, most int
	// signs counts the rounds that most has looked like the limit, the last at signed.
	signs  int
	signed time.Time
	// probe is how long to wait, with most owed, for one more.
	probe time.Duration
	// freed is when acknowledgements went out with most owed, until the next message.
	freed time.Time
}

// received returns the silence after this message that suggests a waiting
// broker, or zero if the broker is known to have room.
func (w *window) received(now time.Time) time.Duration {
	if w.isKnown() && w.most < usualLimit && now.Sub(w.signed) > trustFor {
		w.signs, w.probe = 0, firstProbe
	} else if !w.isKnown() && !w.freed.IsZero() {
		w.judge(now)
	}
	w.freed = time.Time{}
	w.owed++
	switch {
	case w.owed < w.most:
		return 0
	case w.owed > w.most:
		w.most, w.signs, w.probe = w.owed, 0, max(w.probe, firstProbe)
	case w.isKnown():
		return time.Nanosecond
	}
	return w.probe
}

func (w *window) isKnown() bool { return w.signs >= signsNeeded }

// judge a round that ended with most owed. Mistaking a small limit costs many
// commits, so that takes a message right behind the acknowledgements. No two
// probes are alike, or a sensor's rhythm could pass for it.
func (w *window) judge(now time.Time) {
	if w.most >= usualLimit || now.Sub(w.freed) < prompt {
		w.signs, w.signed, w.probe = w.signs+1, now, min(w.probe/3, time.Second)
	} else {
		w.signs, w.probe = 0, min(4*w.probe, time.Minute)
	}
}

func (w *window) acknowledged() {
	if w.owed == w.most {
		w.freed = time.Now()
	}
	w.owed--
}

// isBusy reports whether messages are piling up for one commit, and the broker
// has room for many more.
func (w *window) isBusy() bool { return w.owed > usualLimit && w.owed+usualLimit < w.most }
