package pipeline

import (
	"time"

	"roomgate/gateway/core/history"
	"roomgate/gateway/core/outbox"
	"roomgate/ordering"
	"roomgate/store"
)

// pruneEvery spares most commits the pages at the history's old end.
const pruneEvery = 10 * time.Minute

// prune forgets what is both older than the history and past revising. A time
// that only sensors' stamps give does not make anything old; running time does.
func (p *Pipeline) prune(now ordering.Now) {
	if now.Uptime < p.nextPrune {
		return
	}
	oldest, byStamps := p.machine.OwnTime(now).Time().Add(-p.config.History), p.machine.Time(now).Time().Add(-p.config.History)
	forgotten := p.writer.Forget(outbox.MaxDeletes, func(past store.Past) bool {
		tx, ok := history.DecodeHead(past)
		slot, kept := tx.Slot.Time(), now.Uptime-tx.Passed
		old := slot.Before(oldest) || slot.Before(byStamps) && kept > p.config.History
		return !ok || old && kept > p.config.Ordering.ReviseFor
	})
	p.writer.ForgetLabels(func(data []byte) bool {
		label, ok := history.DecodeLabel(data)
		return !ok || label.End.Before(oldest)
	})
	if forgotten < outbox.MaxDeletes {
		p.nextPrune = now.Uptime + pruneEvery
	}
}
