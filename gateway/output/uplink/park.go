package uplink

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

const (
	// After disconnectsBeforeTrials connections in a row have ended on one record, those that
	// were in flight go one at a time.
	disconnectsBeforeTrials = 2
	// A record is parked once it has failed maxFailedTrials trials in a row.
	maxFailedTrials = 4
	// Each trial is preceded by at least trialMessages and trialStep more of
	// other traffic than the last.
	trialMessages = 8
	trialStep     = 200 * time.Millisecond
	// maxParkedInRow stops a broker that takes no record from emptying the outbox.
	maxParkedInRow = 16

	checkLimits = "check the broker's limit on a packet's size (mosquitto's max_packet_size) and its ACL"
)

// suspect is the record on which connections have been ending.
type suspect struct {
	seq                       uint64
	disconnects, failedTrials int
	// broker is where the entries that are suspect go alone.
	broker      mqtt.Broker
	parkedInRow int
}

func (s *suspect) moveTo(at uint64) {
	if s.seq != at {
		s.seq, s.disconnects, s.failedTrials = at, 0, 0
	}
}

// noteRecordDisconnect notes a connection that has ended with records in flight. The
// oldest need not be the cause, as a reset loses acknowledgements on their way.
func (u *Uplink) noteRecordDisconnect(broker mqtt.Broker, err error) error {
	oldest := u.tracker.first(inTransit)
	if oldest == nil || !errors.Is(err, mqtt.ErrHungUp) {
		return err
	}
	u.suspect.moveTo(oldest.Seq)
	u.suspect.disconnects++
	if u.suspect.disconnects >= disconnectsBeforeTrials {
		u.suspect.broker = broker
		for _, e := range u.tracker.entries {
			e.suspect = true
		}
	}
	return err
}

// try sends an entry with nothing else in flight.
func (s *sender) try(ctx context.Context, e *entry, messages []message) error {
	s.conn.alone.Lock()
	defer s.conn.alone.Unlock()
	s.suspect.moveTo(e.Seq)
	failedTrials, size := s.suspect.failedTrials, 0
	for _, m := range messages {
		size += len(m.payload)
	}
	s.suspect.failedTrials = 0 // Any other outcome speaks for the record.
	if err := s.sendControls(ctx, failedTrials, size); err != nil {
		return err
	}
	var err error
	for i := 0; i < len(messages) && err == nil; i++ {
		err = s.conn.Send(ctx, messages[i].topic, messages[i].payload, s.timings.ack)
	}
	if err == nil {
		s.acknowledged(e)
		return nil
	}
	if !errors.Is(err, mqtt.ErrHungUp) || e.gap != "" {
		return err
	}
	s.suspect.failedTrials = min(failedTrials+1, maxFailedTrials)
	if failedTrials == 0 {
		return mqtt.Explained(errors.New("the connection keeps ending when a record is sent; check the network, and " + checkLimits))
	}
	cause := fmt.Errorf("the connection ends whenever record %d (room %s, %d bytes) is sent, while other messages pass; %s", e.Seq, e.Room, size, checkLimits)
	if failedTrials == maxFailedTrials {
		if err := s.park(e, cause); err != nil {
			return err
		}
	}
	s.backoff.Reset()
	return mqtt.Explained(cause)
}

// sendControls sends small messages, more and for longer after each failed trial. A link
// that fails after so many bytes or seconds thus fails here, and the record is not blamed.
func (s *sender) sendControls(ctx context.Context, failedTrials, size int) error {
	const filler = "a message in place of a record"
	until := time.Now().Add(time.Duration(failedTrials) * s.timings.trial)
	for range failedTrials * (trialMessages + min(size/len(filler), 256)) {
		if err := s.conn.Send(ctx, checkTopic(s.cfg), []byte(filler), s.timings.ack); err != nil {
			return err
		}
	}
	if failedTrials == 0 || retry.Sleep(ctx, time.Until(until)) != nil {
		return ctx.Err()
	}
	return s.conn.Send(ctx, checkTopic(s.cfg), []byte(filler), s.timings.ack)
}

// park sets a record aside on disk, and puts a gap in its place.
func (u *Uplink) park(e *entry, cause error) error {
	if u.Queue == nil {
		return mqtt.Explained(cause)
	}
	if u.suspect.parkedInRow >= maxParkedInRow {
		return mqtt.Explained(fmt.Errorf("%d records in a row have been parked, so the rest are kept: %w", maxParkedInRow, cause))
	}
	if err := u.Queue.state.park(e, cause); err != nil {
		return mqtt.Explained(fmt.Errorf("%w; it cannot be parked either: %w", cause, err))
	}
	u.suspect.parkedInRow++
	u.suspect.failedTrials = 0
	u.log.Error("parked a record in "+filepath.Join(u.Queue.state.dir, parkedFile), "room", string(e.Room), "error", cause)
	u.tracker.makeGap(e)
	return nil
}
