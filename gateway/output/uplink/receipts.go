package uplink

import (
	"slices"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/retry"
)

const (
	// receiptWindow is the most that is sent at the pace of receipts before one
	// comes. mosquitto queues 1,000 for a subscriber, and drops the rest.
	receiptWindow = 900
	// receiptTimeout is how long receipts may stall before anything is sent again.
	receiptTimeout = 3 * time.Second
	// receiptsOverdue is when the journal hears of it. It is also the least time
	// for which a record is kept in case a first receipt comes.
	receiptsOverdue = time.Minute
	// Probes and rounds that bring nothing come ever more seldom, as every plain
	// subscriber gets them too.
	longestProbePause = time.Minute
	longestRoundPause = time.Hour
)

// receipts finds out what a consumer has missed. It does no I/O.
//
// A record counts as missed once receipts have stalled, and one has named a later
// record. A round then sends all those again. Without such a receipt, the newest
// record is offered as a probe: the answer to an older one would not tell what is
// lost from what is still queued.
type receipts struct {
	unconfirmed unconfirmed
	// awaited is set from the first receipt on.
	awaited bool
	// heard is set if one has come since the last probe or round.
	heard bool
	// reached is the highest seq that one has released.
	reached uint64
	// A round has yet to send what is unconfirmed of ahead. It has sent up to there, and
	// has had a receipt for answered.
	ahead    protocol.Range
	answered uint64
	// probes and rounds count those that have brought nothing.
	probes, rounds int
	// progressed is when a receipt last made progress, or the wait began; retried is that, or
	// the last probe or round.
	progressed, retried time.Time
	// spare is the last seq that has been kept since retried for a first receipt.
	spare uint64
}

func (r *receipts) beginWait(now time.Time) {
	r.progressed, r.retried, r.probes, r.rounds = now, now, 0, 0
}

func (r *receipts) track(sent run, now time.Time) {
	if len(r.unconfirmed) == 0 {
		r.beginWait(now)
		r.spare = sent.Last
	}
	r.unconfirmed.put(sent)
}

// receive reports whether the receipt made progress: it named the oldest record, or one
// of a round.
func (r *receipts) receive(receipt protocol.Receipt, now time.Time) (progressed bool) {
	r.heard, r.probes = true, 0
	if !r.awaited {
		r.awaited = true
		r.beginWait(now)
	}
	if len(receipt.Ranges) == 0 {
		r.rounds = 0 // A consumer has arrived.
	}
	for _, named := range receipt.Ranges {
		for _, run := range r.unconfirmed.within(named) {
			if run.gap != "" || run.epoch != receipt.Epoch {
				continue
			}
			progressed = progressed || run.First == r.unconfirmed[0].First
			if run.First < r.ahead.First {
				progressed, r.answered = true, max(r.answered, min(run.Last, r.ahead.First-1))
			}
			r.reached = max(r.reached, run.Last)
			r.unconfirmed.cut(run.Range)
		}
	}
	if progressed {
		r.beginWait(now)
	}
	return progressed
}

func (r *receipts) isRoundDue() bool { return r.heard && r.unconfirmed[0].First < r.reached }

// newest returns the last record that is unconfirmed, or zero.
func (r *receipts) newest() uint64 {
	for _, run := range slices.Backward(r.unconfirmed) {
		if run.gap == "" {
			return run.Last
		}
	}
	return 0
}

// due returns when to send again, or zero.
func (r *receipts) due(p timings) time.Time {
	switch {
	case len(r.unconfirmed) == 0:
		return time.Time{}
	case !r.awaited:
		return r.retried.Add(p.overdue)
	case r.isRoundDue():
		return r.retried.Add(retry.Backoff{First: p.receipt, Longest: longestRoundPause}.After(r.rounds))
	case r.newest() == 0:
		return time.Time{} // No receipt answers a gap.
	}
	return r.retried.Add(retry.Backoff{First: p.receipt, Longest: p.longestProbe}.After(r.probes))
}

// recoverMissed does what is due, and returns the seq to probe with, or zero.
func (r *receipts) recoverMissed(sent uint64, now time.Time) (probe uint64) {
	r.retried = now
	switch {
	case !r.awaited:
		r.unconfirmed.cut(protocol.Range{Last: min(r.spare, sent)})
		r.spare = sent
		return 0
	case r.isRoundDue():
		// One that has stalled goes on, or records that never get a receipt would block it.
		if len(r.unconfirmed.within(r.ahead)) == 0 {
			r.ahead = protocol.Range{First: r.unconfirmed[0].First, Last: min(r.reached, sent)}
		}
		r.answered, r.heard = r.ahead.First-1, false
		r.rounds++
		return 0
	}
	r.heard = false
	r.probes++
	return r.newest()
}

// nextOfRound returns up to most seqs to send again now, if there are any. The
// caller says with pass how far it has come.
func (r *receipts) nextOfRound(most uint64) (next run, ok bool) {
	i := r.unconfirmed.from(r.ahead.First)
	if i == len(r.unconfirmed) || max(r.unconfirmed[i].First, r.ahead.First) > r.ahead.Last {
		return run{}, false
	}
	out, _ := r.unconfirmed.count(protocol.Range{First: r.answered + 1, Last: r.ahead.First - 1})
	next = r.unconfirmed[i]
	next.First, next.Last = max(next.First, r.ahead.First), min(next.Last, r.ahead.Last)
	if next.gap == "" {
		next.Last = min(next.Last, next.First+most-1)
	}
	return next, out+most <= receiptWindow
}

func (r *receipts) pass(seq uint64) { r.ahead.First = seq + 1 }
