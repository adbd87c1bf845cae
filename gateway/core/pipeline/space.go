package pipeline

import (
	"errors"
	"fmt"
	"time"

	"roomgate/gateway/core/history"
	"roomgate/gateway/core/outbox"
	"roomgate/gateway/platform/logs"
	"roomgate/store"
)

func (p *Pipeline) quota() store.Bytes { return store.Bytes(p.config.Quota) }

// pressure is how short of space the store is.
type pressure int

const (
	roomy pressure = iota
	filling
	droppingImports
	droppingHistory
	droppingSummaries
	backlogFilling
	droppingRecords
)

type spaceState struct {
	pressure            pressure
	drops, summaryDrops logs.Throttle
	// held is set while records are held back for an uplink, as last at lastHeld.
	held     bool
	lastHeld time.Time
}

// manageSpace runs after each commit. It makes room, and gives space back once
// the backlog has gone.
func (p *Pipeline) manageSpace() error {
	if p.quota() == 0 {
		return nil
	}
	level := roomy
	for p.writer.Space().Excess() > 0 {
		if !p.outbox.DeleteDelivered() {
			level = max(level, p.drop(p.writer.Space().Excess()))
		}
		if p.writer.Changes() == 0 {
			break // The rest is readings that wait, and they are bounded too.
		}
		if err := p.writer.Commit(); err != nil {
			return err
		}
		p.commits.Add(1)
		p.outbox.Announce()
	}
	p.notePressure(level)

	if !p.outbox.IsDrained() && p.writer.Space().File <= p.quota() || !p.writer.IsShrinkDue() {
		return nil
	}
	return p.writer.Shrink()
}

// drop frees about so much space, and returns what that has cost.
func (p *Pipeline) drop(space store.Bytes) pressure {
	if p.dropRecords(space, p.outbox.Expendable()) {
		return droppingRecords
	}
	switch dropped, stepped := history.DropImported(p.writer); {
	case dropped > 0:
		return droppingImports
	case stepped:
		return filling
	}
	if p.keeper.DropHistory(space) {
		return droppingHistory
	}
	if p.keeper.DropSummaries(space) {
		if p.space.pressure >= backlogFilling { // That warning stands, and would hide this loss.
			p.space.summaryDrops.Warn(p.config.Log, "dropped the oldest summaries, so reports reach less far back", errors.New(p.spaceProblem(backlogFilling)))
		}
		return droppingSummaries
	}
	if p.dropRecords(space, p.outbox.Last()) {
		return droppingRecords
	}
	return roomy
}

func (p *Pipeline) dropRecords(space store.Bytes, most uint64) bool {
	problem := p.spaceProblem(droppingRecords)
	dropped := p.outbox.Drop(space, most)
	if dropped {
		p.space.drops.Warn(p.config.Log, fmt.Sprintf("dropped the oldest undelivered records, %d in all", p.writer.Counts().DroppedRecords), errors.New(problem))
	}
	return dropped
}

// notePressure logs when space gets tighter, and when all is well again.
func (p *Pipeline) notePressure(level pressure) {
	s, before := p.writer.Space(), p.space.pressure
	// A backlog that is being worked off costs nothing; see heldFor.
	backlog, draining := outbox.Size(p.outbox.Undelivered()), p.outbox.IsDraining()
	switch {
	case backlog > s.Limit/2 && !draining:
		level = max(level, backlogFilling)
	case s.Used-outbox.Size(p.outbox.Expendable()) > s.Ample() && (!draining || backlog < s.Limit/8 || before >= filling):
		level = max(level, filling)
	}
	// A level holds until its cause is well gone, so that it cannot flap.
	if before >= backlogFilling && backlog > s.Limit/4 || before == droppingRecords && backlog > s.Limit/16 && !draining || before < backlogFilling && s.Used > s.Limit/10*6 {
		level = max(level, before)
	}
	p.space.pressure = level
	switch {
	case level > before && level != droppingRecords:
		p.config.Log.Warn(p.spaceProblem(level))
	case level < before && level == roomy:
		p.config.Log.Info("the store has room again")
	}
}

func (p *Pipeline) spaceBound() (bound, fix string) {
	if s := p.writer.Space(); s.DiskFull {
		return fmt.Sprintf("the %v that the full disk has left it", s.File), "free space on the disk"
	}
	return fmt.Sprintf("its quota of %v", p.quota()), "raise quota under [gateway]"
}

func (p *Pipeline) spaceProblem(level pressure) string {
	bound, fix := p.spaceBound()
	uplinkFix := p.outbox.Remedy()
	switch level {
	case filling:
		return fmt.Sprintf("the store is over 80 %% of %s, where the oldest history will be dropped; %s, or %s", bound, fix, p.keeper.ShorterHistory())
	case droppingImports:
		return fmt.Sprintf("the store is at %s, so the oldest imported slots are being dropped; %s, and import them again", bound, fix)
	case droppingHistory:
		return fmt.Sprintf("the store is at %s, so the oldest history is being dropped; %s, or %s", bound, fix, p.keeper.ShorterHistory())
	case droppingSummaries:
		return fmt.Sprintf("the store is at %s, so the history has gone and the oldest summaries are being dropped; %s, or shorten summaries", bound, fix)
	case backlogFilling:
		return fmt.Sprintf("the store's backlog takes half of %s, where history, summaries and then the oldest records will be dropped; %s, or %s", bound, uplinkFix, fix)
	case droppingRecords:
		return fmt.Sprintf("the store is at %s, so the oldest records are being dropped; %s, or %s", bound, uplinkFix, fix)
	}
	return ""
}
