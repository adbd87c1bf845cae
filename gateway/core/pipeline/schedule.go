package pipeline

import (
	"math"
	"time"

	"roomgate/gateway/model/record"
)

const never = time.Duration(math.MaxInt64)

const (
	// idleDelay is the longest that anything waits for its commit.
	idleDelay = 30 * time.Second
	// ackDelay is less than brokers wait before they send a message again.
	ackDelay = 15 * time.Second
	// leastWindow is the fewest acknowledgements that brokers by default let a
	// client owe before they stop sending: RabbitMQ's, and half of mosquitto's.
	leastWindow = 10

	// groupDelay lies between two commits under load, unless fullGroup
	// acknowledgements wait sooner.
	groupDelay = 70 * time.Millisecond
	fullGroup  = 500
	// A record is lone if none was committed within loneGap before it, and
	// inputs have not been coming at more than one an inputGap for busySpell.
	loneGap   = 30 * time.Millisecond
	inputGap  = 5 * time.Millisecond
	busySpell = 500 * time.Millisecond

	// While polled sensors answer within pollGap of each other, their records
	// wait for the rest, up to pollDelay.
	pollGap   = 100 * time.Millisecond
	pollDelay = time.Second
)

// schedule decides when to commit. A commit wears the card, so one is made only
// when something waits for it, and shared where that costs little time. All
// times are uptimes.
type schedule struct {
	// by is the latest for what has changed.
	by time.Duration
	// stalls holds when each sender may have begun to wait for its acknowledgements.
	stalls map[record.ID]time.Duration
	// firstRecord is when the first record that waits was released.
	firstRecord time.Duration
	isLone      bool

	lastInput, lastCommit, lastRecords time.Duration
	// busyUntil runs ahead of the time by an inputGap for each input.
	busyUntil time.Duration
}

func newSchedule() schedule {
	return schedule{by: never, firstRecord: never, lastCommit: -groupDelay, lastRecords: -loneGap, stalls: map[record.ID]time.Duration{}}
}

func (s *schedule) within(now, delay time.Duration) { s.by = min(s.by, now+delay) }

func (s *schedule) input(now time.Duration) {
	s.lastInput, s.busyUntil = now, min(max(s.busyUntil, now)+inputGap, now+2*busySpell)
}

func (s *schedule) addAck(now time.Duration, input Input) {
	s.within(now, ackDelay)
	delete(s.stalls, input.Sender)
	if input.Stalled > 0 {
		s.stalls[input.Sender] = now + input.Stalled
	}
}

func (s *schedule) released(now time.Duration) {
	if s.firstRecord == never {
		s.firstRecord, s.isLone = now, now-s.lastRecords >= loneGap && s.busyUntil-now < busySpell
	}
}

func (s *schedule) committed(now time.Duration) {
	if s.firstRecord != never {
		s.lastRecords = now
	}
	s.by, s.firstRecord, s.lastCommit = never, never, now
	clear(s.stalls)
}

// due returns when to commit, if nothing more happens.
func (s *schedule) due(acks int, polling bool) time.Duration {
	at, group := s.by, s.lastCommit+groupDelay
	for _, stall := range s.stalls {
		at = min(at, stall)
	}
	if acks >= fullGroup {
		return 0
	} else if acks >= leastWindow {
		at = min(at, group)
	}
	switch {
	case s.firstRecord == never:
		return at
	case polling:
		return min(at, s.firstRecord+pollDelay, s.lastInput+pollGap)
	case s.isLone:
		return 0
	}
	return min(at, group)
}
