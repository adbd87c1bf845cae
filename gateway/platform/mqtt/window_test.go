package mqtt

import (
	"testing"
	"testing/synctest"
	"time"
)

// trade has a broker with a limit send messages that fall due a gap apart, to a
// client that acknowledges all after a stall, after ten, or after 15 s. It
// returns how often that was, and how long the last message was held back.
func trade(limit, messages int, gap, roundTrip time.Duration) (rounds int, held time.Duration) {
	var w window
	began := time.Now()
	var open, ackBy, latest time.Time
	for sent := 0; sent < messages; {
		next := began.Add(time.Duration(sent) * gap)
		due := next
		if next.Before(open) {
			next = open
		}
		if w.unacked > 0 && (w.unacked == limit || ackBy.Before(next)) {
			time.Sleep(time.Until(ackBy))
			if w.unacked == limit {
				open = time.Now().Add(roundTrip)
			}
			for rounds++; w.unacked > 0; {
				w.acknowledged()
			}
			continue
		}
		time.Sleep(time.Until(next))
		sent, held = sent+1, time.Since(due)
		if w.unacked == 0 {
			latest = next.Add(15 * time.Second)
		}
		stalled := w.received(next)
		ackBy = latest
		if w.unacked >= 10 {
			ackBy = next
		} else if stalled > 0 && next.Add(stalled).Before(latest) {
			ackBy = next.Add(stalled)
		}
	}
	return rounds, held
}

func TestBrokerWithRoomIsNotHurried(t *testing.T) {
	for gap := 20 * time.Millisecond; gap < 7*time.Second; gap += gap / 10 {
		synctest.Test(t, func(t *testing.T) {
			const messages = 1000
			together := min(10, int(15*time.Second/gap))
			if rounds, _ := trade(20, messages, gap, time.Millisecond); rounds > messages/together+20 {
				t.Errorf("a message every %v took %d rounds, want about %d", gap, rounds, messages/together)
			}
		})
	}
}

func TestBrokerWithASmallLimitIsKeptMoving(t *testing.T) {
	for _, tc := range []struct {
		limit          int
		gap, roundTrip time.Duration
	}{
		{1, 10 * time.Millisecond, time.Millisecond},
		{5, time.Millisecond, time.Millisecond},
		{1, time.Second, 30 * time.Millisecond},
		{5, 200 * time.Millisecond, 30 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			if _, held := trade(tc.limit, 1000, tc.gap, tc.roundTrip); held > 10*tc.gap {
				t.Errorf("%+v: the broker fell %v behind", tc, held)
			}
		})
	}
}

func TestSmallLimitIsRememberedThroughAQuietSpell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w window
		next := func(after time.Duration) (stalled time.Duration) {
			time.Sleep(after)
			stalled = w.received(time.Now())
			time.Sleep(stalled)
			w.acknowledged()
			return stalled
		}
		for range evidenceNeeded {
			next(time.Millisecond)
		}
		for _, after := range []time.Duration{time.Millisecond, time.Minute, time.Minute, time.Minute} {
			if stalled := next(after); stalled > time.Millisecond {
				t.Fatalf("it would wait %v", stalled)
			}
		}
		if stalled := next(trustFor); stalled != firstProbe {
			t.Errorf("an hour on it would wait %v, want another probe", stalled)
		}
	})
}
