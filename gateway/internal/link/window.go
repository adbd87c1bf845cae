package link

import "time"

const (
	firstHunch    = 250 * time.Millisecond
	shortestHunch = time.Millisecond
	longestHunch  = time.Minute
	// prompt is soon enough for a message to have been waiting at the broker.
	prompt = 5 * time.Millisecond
	// pile is more messages than wait together on a quiet gateway, and over half of mosquitto's limit.
	pile = 11
)

// window guesses when a broker has stopped sending for want of
// acknowledgements. It does so at a limit that MQTT 3.1.1 does not tell, and
// that is no less than the most that have ever been owed.
type window struct {
	owed, most int
	// hunch is how much silence, with most owed, is taken for the limit.
	hunch time.Duration
	// freed is when acknowledgements went out with most owed, until the next message.
	freed time.Time
}

// received returns the silence after this message that suggests a waiting
// broker, or zero if the broker is known to have room.
func (w *window) received(now time.Time) time.Duration {
	if !w.freed.IsZero() {
		if now.Sub(w.freed) < max(w.hunch/8, prompt) {
			w.hunch = max(w.hunch/16, shortestHunch)
		} else {
			w.hunch = min(3*w.hunch, longestHunch)
		}
		w.freed = time.Time{}
	}
	switch w.owed++; {
	case w.owed < w.most:
		return 0
	case w.owed > w.most:
		w.most, w.hunch = w.owed, max(w.hunch, firstHunch)
	}
	return w.hunch
}

func (w *window) acknowledged() {
	if w.owed == w.most {
		w.freed = time.Now()
	}
	w.owed--
}

// isBusy reports whether messages are piling up for one acknowledgement, and the
// broker has room for many more.
func (w *window) isBusy() bool { return w.owed >= pile && w.owed+pile <= w.most }
