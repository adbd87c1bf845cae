package uplink

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"roomgate/gateway/platform/mqtt"
)

const (
	// After deathLimit connections in a row have ended on one record, those that
	// were in flight go one at a time.
	deathLimit = 2
	// A record is parked once it has failed strikeLimit trials in a row.
	strikeLimit = 4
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
	seq             uint64
	deaths, strikes int
	// broker is where the entries that are suspect go alone.
	broker      mqtt.Broker
	parkedInRow int
}

func (s *suspect) point(at uint64) {
	if s.seq != at {
		s.seq, s.deaths, s.strikes = at, 0, 0
	}
}

// blameRecord notes a connection that has ended with records in flight. The
// oldest need not be the cause, as a reset loses acknowledgements on their way.
func (u *Uplink) blameRecord(broker mqtt.Broker, err error) error {
	oldest := u.ledger.first(flying)
	if oldest == nil || !errors.Is(err, mqtt.ErrHungUp) {
		return err
	}
	u.suspect.point(oldest.Seq)
	u.suspect.deaths++
	if u.suspect.deaths >= deathLimit {
		u.suspect.broker = broker
		for _, e := range u.ledger.entries {
			e.suspect = true
		}
	}
	return err
}

// try sends an entry with nothing else in flight.
func (s *sender) try(ctx context.Context, e *entry, messages []message) error {
	s.line.alone.Lock()
	defer s.line.alone.Unlock()
	s.suspect.point(e.Seq)
	strikes, size := s.suspect.strikes, 0
	for _, m := range messages {
		size += len(m.payload)
	}
	s.suspect.strikes = 0 // Any other outcome speaks for the record.
	if err := s.control(ctx, strikes, size); err != nil {
		return err
	}
	var err error
	for i := 0; i < len(messages) && err == nil; i++ {
		err = s.line.Send(ctx, messages[i].topic, messages[i].payload, s.pace.ack)
	}
	if err == nil {
		s.acknowledged(e)
		return nil
	}
	if !errors.Is(err, mqtt.ErrHungUp) || e.gap != "" {
		return err
	}
	s.suspect.strikes = min(strikes+1, strikeLimit)
	if strikes == 0 {
		return mqtt.Blame(errors.New("the connection keeps ending when a record is sent; check the network, and " + checkLimits))
	}
	cause := fmt.Errorf("the connection ends whenever record %d (room %s, %d bytes) is sent, while other messages pass; %s", e.Seq, e.Room, size, checkLimits)
	if strikes == strikeLimit {
		if err := s.park(e, cause); err != nil {
			return err
		}
	}
	s.backoff.Reset()
	return mqtt.Blame(cause)
}

// control sends small messages, more and for longer at each strike. A link
// that fails after so many bytes or seconds thus fails here, which acquits.
func (s *sender) control(ctx context.Context, strikes, size int) error {
	const filler = "a message in place of a record"
	until := time.Now().Add(time.Duration(strikes) * s.pace.trial)
	for range strikes * (trialMessages + min(size/len(filler), 256)) {
		if err := s.line.Send(ctx, checkTopic(s.cfg), []byte(filler), s.pace.ack); err != nil {
			return err
		}
	}
	if strikes == 0 || !sleep(ctx, time.Until(until)) {
		return ctx.Err()
	}
	return s.line.Send(ctx, checkTopic(s.cfg), []byte(filler), s.pace.ack)
}

// park sets a record aside on disk, and puts a gap in its place.
func (u *Uplink) park(e *entry, cause error) error {
	if u.Post == nil {
		return mqtt.Blame(cause)
	}
	if u.suspect.parkedInRow >= maxParkedInRow {
		return mqtt.Blame(fmt.Errorf("%d records in a row have been parked, so the rest are kept: %w", maxParkedInRow, cause))
	}
	if err := u.Post.state.park(e, cause); err != nil {
		return mqtt.Blame(fmt.Errorf("%w; it cannot be parked either: %w", cause, err))
	}
	u.suspect.parkedInRow++
	u.suspect.strikes = 0
	u.log.Error("parked a record in "+filepath.Join(u.Post.state.dir, parkedFile), "room", string(e.Room), "error", cause)
	u.ledger.makeGap(e)
	return nil
}
