package pipeline

import (
	"errors"
	"fmt"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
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
	// held is set while records are held back for an uplink, as last at lastHeld.
	held     bool
	lastHeld time.Time
}

// manageSpace runs after each commit. It makes room, and gives space back once
// the backlog has gone.
func (p *Pipeline) manageSpace(now ordering.Now) error {
	if p.config.Quota == 0 {
		return nil
	}
	level := roomy
	for s := p.writer.Space(); s.Used > s.Limit; s = p.writer.Space() {
		if p.outbox.passed(store.Place.Delivered) > p.outbox.dequeued {
			p.outbox.savePlaces(store.Place.Delivered)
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

	drained := p.outbox.backlog() <= sendWindow && p.outbox.passed(through)-p.outbox.dequeued < manyDeletes
	if !drained && p.writer.Space().File <= p.config.Quota || now.Uptime < p.space.nextShrink || !p.writer.IsBloated() {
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
	if p.dropRecords(space, p.expendable()) {
		return droppingRecords
	}
	if p.writer.DropHistory(space, sparedHistory) > 0 {
		return droppingHistory
	}
	if p.dropRecords(space, p.outbox.last) {
		return droppingRecords
	}
	return roomy
}

// expendable returns the last record that is worth less than the history: every
// configured uplink has sent it, and no receipt is likely to come for it. Those
// that fit an eighth of the store are spared, for a collector that is away.
func (p *Pipeline) expendable() uint64 {
	o := p.outbox
	last, spared := o.last, min(uint64(p.writer.Space().Limit/8/recordSize), o.last)
	for _, reader := range o.readers {
		sent, _ := reader.backlogStart()
		last = min(last, max(uint64(reader.Place().Delivered()), min(sent, o.last-spared)))
	}
	return max(last, o.dequeued)
}

func (p *Pipeline) dropRecords(space store.Bytes, most uint64) bool {
	problem := p.spaceProblem(droppingRecords)
	gone, dropped := p.writer.DropRecords(space, store.Seq(most))
	if dropped > 0 {
		p.outbox.dequeued = uint64(gone)
		p.space.drops.Warn(p.config.Log, fmt.Sprintf("dropped the oldest undelivered records, %d in all", p.writer.Counts().DroppedRecords), errors.New(problem))
	}
	return dropped > 0
}

// notePressure logs when space gets tighter, and when all is well again.
func (p *Pipeline) notePressure(level pressure) {
	s, before := p.writer.Space(), p.space.pressure
	// A backlog that is being worked off costs nothing; see heldFor.
	backlog, draining := sizeOf(p.outbox.last-p.outbox.passed(store.Place.Delivered)), p.outbox.isDraining()
	switch {
	case backlog > s.Limit/2 && !draining:
		level = max(level, backlogFilling)
	case s.Used-sizeOf(p.expendable()-p.outbox.dequeued) > s.Limit/10*8 && (!draining || backlog < s.Limit/8 || before >= filling):
		level = max(level, filling)
	}
	// A level holds until its cause is well gone, so that it cannot flap.
	if before >= backlogFilling && backlog > s.Limit/4 || before == droppingRecords && backlog > s.Limit/16 && !draining || before < backlogFilling && s.Used > s.Limit/10*6 {
		level = max(level, before)
	}
	switch p.space.pressure = level; {
	case level > before && level != droppingRecords:
		p.config.Log.Warn(p.spaceProblem(level))
	case level < before && level == roomy:
		p.config.Log.Info("the store has room again")
	}
}

// isDraining reports whether an uplink is working off the oldest of the backlog.
func (o *outbox) isDraining() bool {
	oldest := o.passed(store.Place.Delivered)
	for _, reader := range o.readers {
		if after, working := reader.backlogStart(); after <= oldest && working > 0 {
			return true
		}
	}
	return false
}

// remedy returns what would move the oldest of the backlog.
func (o *outbox) remedy() string {
	switch delivered := o.slowest(store.Place.Delivered); {
	case len(o.readers) == 0:
		return "add an [[uplink]]"
	case o.passed(store.Place.Delivered) < delivered:
		return "put back the [[uplink]] that was removed, if it should have them"
	case delivered < o.slowest(sent):
		return `get the collector working, or stop waiting for it with confirm = "puback"`
	}
	return "get the uplink working"
}

func (p *Pipeline) spaceBound() (bound, fix string) {
	if s := p.writer.Space(); s.DiskFull {
		return fmt.Sprintf("the %v that the full disk has left it", s.File), "free space on the disk"
	}
	return fmt.Sprintf("its quota of %v", p.config.Quota), "raise quota under [gateway]"
}

func (p *Pipeline) spaceProblem(level pressure) string {
	bound, fix := p.spaceBound()
	uplinkFix := p.outbox.remedy()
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
