package pipeline

import (
	"errors"
	"fmt"
	"time"

	"roomgate/gateway/internal/logs"
	"roomgate/gateway/record"
	"roomgate/ordering"
	"roomgate/store"
)

const (
	// sparedHistory is the newest transactions, which revisions need.
	sparedHistory = 1000
	// recordSize is about what a record takes in the outbox.
	recordSize = 350
	// shrinkPause keeps a copy that fails from being tried at each commit.
	shrinkPause = 10 * time.Minute
)

// pressure is how short of space the store is.
type pressure int

const (
	roomy pressure = iota
	filling
	droppingHistory
	backlogFilling
	droppingRecords
)

type spaceState struct {
	pressure   pressure
	drops      logs.Throttle
	nextShrink time.Duration
}

// manageSpace runs after each commit. It drops history first and then the
// oldest records, and gives space back once the backlog has gone.
func (p *Pipeline) manageSpace(now ordering.Now) error {
	if p.config.Quota == 0 {
		return nil
	}
	level := roomy
	for s := p.writer.Space(); s.Used > s.Limit; s = p.writer.Space() {
		if p.outbox.slowest() > p.outbox.dequeued {
			p.outbox.savePlaces()
		} else {
			level = max(level, p.drop(min(s.Used-s.Limit+s.Limit/64, 1<<20)))
		}
		if p.writer.Changes() == 0 {
			break // The rest is readings that wait, and they are bounded too.
		}
		if err := p.writer.Commit(); err != nil {
			return err
		}
		p.commits.Add(1)
		p.outbox.announce()
	}
	p.notePressure(level)

	drained := p.outbox.last-p.outbox.dequeued <= sendWindow || p.writer.Space().File > p.config.Quota
	if !drained || now.Uptime < p.space.nextShrink || !p.writer.IsBloated() {
		return nil
	}
	err := p.writer.Shrink()
	if err != nil && !errors.Is(err, store.ErrFailed) {
		p.space.nextShrink = now.Uptime + shrinkPause
		return nil // The disk has no room for the copy, and the old file serves as well.
	}
	return err
}

// drop frees about so much space, and returns what that has cost.
func (p *Pipeline) drop(space store.Bytes) pressure {
	// Records that no uplink awaits are worth less than the history.
	awaited := len(p.outbox.readers) > 0
	if !awaited && p.dropRecords(space) {
		return droppingRecords
	}
	if p.writer.DropHistory(space, sparedHistory) > 0 {
		return droppingHistory
	}
	if p.dropRecords(space) {
		return droppingRecords
	}
	return roomy
}

func (p *Pipeline) dropRecords(space store.Bytes) bool {
	through, dropped := p.writer.DropRecords(space)
	if dropped > 0 {
		p.outbox.dequeued = uint64(through)
		p.space.drops.Warn(p.config.Log, fmt.Sprintf("dropped the oldest undelivered records, %d in all", p.writer.Counts().DroppedRecords),
			errors.New(p.spaceProblem(droppingRecords)))
	}
	return dropped > 0
}

// notePressure logs when space gets tighter, and when all is well again.
func (p *Pipeline) notePressure(level pressure) {
	s, before := p.writer.Space(), p.space.pressure
	backlog := store.Bytes(p.outbox.last-p.outbox.slowest()) * recordSize
	switch {
	case backlog > s.Limit/2:
		level = max(level, backlogFilling)
	case s.Used > s.Limit/10*8:
		level = max(level, filling)
	}
	// A level holds until its cause is well gone, so that it cannot flap.
	if before >= backlogFilling && backlog > s.Limit/4 || before < backlogFilling && s.Used > s.Limit/10*6 {
		level = max(level, before)
	}
	switch p.space.pressure = level; {
	case level > before && level != droppingRecords:
		p.config.Log.Warn(p.spaceProblem(level))
	case level < before && level == roomy:
		p.config.Log.Info("the store has room again")
	}
}

func (p *Pipeline) spaceProblem(level pressure) string {
	s := p.writer.Space()
	bound, fix := fmt.Sprintf("its quota of %v", p.config.Quota), "raise quota under [gateway]"
	if s.DiskFull {
		bound, fix = fmt.Sprintf("the %v that the full disk has left it", s.File), "free space on the disk"
	}
	uplinkFix := "get the uplink working"
	if len(p.outbox.readers) == 0 {
		uplinkFix = "add an [[uplink]]"
	}
	switch level {
	case filling:
		return fmt.Sprintf("the store is over 80 %% of %s, where the oldest history will be dropped; %s, or shorten history", bound, fix)
	case droppingHistory:
		return fmt.Sprintf("the store is at %s, so the oldest history is being dropped; %s, or shorten history", bound, fix)
	case backlogFilling:
		return fmt.Sprintf("the store's backlog takes half of %s, where the oldest records will be dropped; %s, or %s", bound, uplinkFix, fix)
	case droppingRecords:
		return fmt.Sprintf("the store is at %s, so the oldest records are being dropped; %s, or %s", bound, uplinkFix, fix)
	}
	return ""
}

// QueuedSize returns about how much of the quota a record takes in the outbox.
func QueuedSize(rec *record.Transaction) store.Bytes {
	const overhead, pageFill = 28, 0.85 // Its key, checksum and place in a page.
	return store.Bytes(float64(len(appendQueued(nil, rec))+overhead) / pageFill)
}
