package uplink

import (
	"fmt"
	"time"

	"roomgate/gateway/model/protocol"
)

func (s *sender) takeReceipt(payload []byte) {
	if !s.ledger.heedsReceipts() {
		return
	}
	receipt, err := protocol.ParseReceipt(payload)
	if err != nil {
		s.complaints.Warn(s.log, "ignored a receipt", err)
		return
	}
	if !s.ledger.awaited {
		s.log.Info("has had its first receipt, so from now on a record stays until it has one")
	}
	helped := s.ledger.receive(receipt, time.Now())
	s.advance(helped)
	if helped && s.unanswered.Swap(false) {
		s.log.Info("receipts are coming again")
	}
}

// chaseBy returns when chase has work, which may be before the ledger's.
func (s *sender) chaseBy(due time.Time) time.Time {
	if overdue := s.ledger.helped.Add(s.pace.overdue); s.ledger.awaited && !s.unanswered.Load() && overdue.Before(due) {
		return overdue
	}
	return due
}

// chase acts on receipts that have not come.
func (s *sender) chase() error {
	now, l := time.Now(), &s.ledger
	if l.awaited && now.Sub(l.helped) >= s.pace.overdue && !s.unanswered.Swap(true) {
		s.log.Warn("keeps its records", "error", s.noReceipts())
	}
	if now.Before(l.due(s.pace)) {
		return nil
	}
	seq := l.chase(l.sent, now)
	// Records on their way are as good as a probe.
	s.advance(false)
	if seq == 0 || len(l.entries) > 0 || s.inFlight > 0 {
		return nil
	}
	probe, err := l.probe(seq, s.outbox.Reread)
	if err != nil {
		return unreadable(err)
	} else if probe == nil {
		return nil
	}
	if messages, err := s.render(probe); err == nil { // A round parks one that is damaged.
		s.depart(&flight{entry: probe, messages: messages, probe: true})
	}
	return nil
}

func (u *Uplink) noReceipts() error {
	return fmt.Errorf("no receipt comes for the oldest record; check that a collector runs, and that the broker's ACL lets both sides read and write %s/#; "+
		`if the collector is gone for good, set confirm = "puback" in this [[uplink]]`, u.tree)
}
