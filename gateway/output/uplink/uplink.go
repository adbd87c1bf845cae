// Package uplink publishes the outbox to the first broker that works, tells
// consumers what exists, and carries their commands and the replies.
//
// Every record is sent until it is confirmed or announced as a gap, and first
// copies leave in order. A broker's acknowledgement proves little: it also
// acknowledges what its ACL denies, and may lose what it has queued. A
// consumer's receipt covers both, so an uplink that has had one awaits them.
package uplink

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/core/outbox"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
	"roomgate/store"
)

// Outbox is the durable queue. It is not used after Run has returned.
type Outbox interface {
	// Read blocks until there is a record after the given seq, or ctx ends.
	// Seqs rise, and skip what has been dropped.
	Read(ctx context.Context, after uint64, limit int) ([]outbox.Queued, error)
	// Reread is like Read for records that have been read before, and does not wait.
	Reread(after uint64, limit int) ([]outbox.Queued, error)
	Place() store.Place
	// Advance never blocks. confirmed says that a receipt has helped.
	Advance(place store.Place, confirmed bool)
}

// Options are what an uplink needs beyond sending records.
type Options struct {
	Gateway record.ID
	// Post is nil for a visitor, such as a replay: it retains nothing, leaves
	// no will, takes no commands and parks nothing.
	Post    *Post
	Sensors []Sensor
	// Commands carries out one sound command at a time, other than describe.
	// It may stop and replace the uplink. If nil, commands are off.
	Commands func(context.Context, protocol.Command) protocol.Reply
}

// Uplink sends one outbox to one list of brokers.
type Uplink struct {
	Options
	cfg    config.Uplink
	tree   protocol.Tree
	outbox Outbox
	log    *slog.Logger
	health *mqtt.Health
	pace   pace

	succeeded  atomic.Bool
	unanswered atomic.Bool // receipts are overdue
	complaints logs.Throttle
	// changed is signalled when a sensor's health has.
	changed chan struct{}
	// hazards counts the connections in a row that ended with a message on a topic.
	hazards map[string]hazard
	// carried is the longest reply that each broker has taken.
	carried map[mqtt.Broker]int

	// Only Run's goroutine touches these.
	ledger  ledger
	suspect suspect
	backoff retry.Backoff
	// deafened counts the connections in a row that ended on subscribing.
	deafened int
}

// pace holds the times that tests shorten.
type pace struct {
	ack, probe, receipt, longestProbe, overdue, survey, trial time.Duration
	// silence is zero for the link's own.
	silence time.Duration
}

func paceFor(confirm protocol.Confirm) pace {
	p := pace{ackTimeout, probeInterval, receiptPatience, longestProbePause, receiptsOverdue, surveyInterval, trialStep, 0}
	if confirm == protocol.ByReceipt {
		p.longestProbe = receiptPatience // Nothing else leaves once its window is full.
	}
	return p
}

// New returns an uplink that will resume at its outbox's place. It adds the
// uplink's name to what it logs.
func New(cfg config.Uplink, outbox Outbox, options Options, log *slog.Logger) *Uplink {
	log = log.With("uplink", string(cfg.Name))
	u := &Uplink{
		Options: options, cfg: cfg, tree: protocol.Tree(cfg.Prefix), outbox: outbox, log: log,
		health:  mqtt.NewHealth(log, cfg.Brokers[0], cfg.Login.ClientID),
		pace:    paceFor(cfg.Confirm),
		hazards: map[string]hazard{}, carried: map[mqtt.Broker]int{}, changed: make(chan struct{}, 1),
		ledger: newLedger(cfg.Confirm, outbox.Place(), time.Now()),
	}
	u.advance(false) // confirm may have changed.
	return u
}

// Status says whether and where the uplink is connected.
func (u *Uplink) Status() mqtt.Status {
	status := u.health.Status()
	if u.unanswered.Load() {
		status.Problem = cmp.Or(status.Problem, u.noReceipts().Error())
	}
	return status
}

// Parked returns how many records an uplink of this name has ever parked.
func (u *Uplink) Parked() uint64 {
	if u.Post == nil {
		return 0
	}
	return u.Post.state.parked()
}

// HealthChanged has the descriptors brought up to date. It never blocks.
func (u *Uplink) HealthChanged() { offer(u.changed, struct{}{}) }

// HandOver has Run, when it ends, leave its connection open with the Post, so
// that a successor can go on without the gateway ever seeming offline.
func (u *Uplink) HandOver() { u.succeeded.Store(true) }

// Run sends until ctx ends, and then returns within a second.
func (u *Uplink) Run(ctx context.Context) {
	defer u.health.Closed()
	route := route{brokers: len(u.cfg.Brokers)}
	inherited := u.Post.attend(u)
	if inherited != nil {
		route.current = slices.Index(u.cfg.Brokers, inherited.broker)
	}
	for {
		broker := u.cfg.Brokers[route.current]
		preferred, err := u.use(ctx, route, inherited)
		inherited = nil
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			u.health.Closed()
			route.failBack(preferred)
		case errors.Is(err, errDeafened):
			u.health.Closed()
		case u.health.Down(broker, err):
			u.backoff.Wait(ctx)
		default:
			if triedAll := route.failOver(); triedAll {
				u.backoff.Wait(ctx)
			}
		}
	}
}

// use sends to the current broker until that fails, or until a preferred one
// works again and nothing is in flight.
func (u *Uplink) use(ctx context.Context, route route, l *line) (preferred int, err error) {
	if l == nil {
		if l, err = u.dial(ctx, u.cfg.Brokers[route.current]); err != nil {
			return 0, err
		}
		u.health.Up(l.broker, nil)
	} else {
		u.health.Inherit(l.broker, l.since)
	}
	if !route.returned.IsZero() {
		u.health.Works() // It has just acknowledged a probe.
	}
	began := time.Now()

	staying, leave := context.WithCancel(ctx)
	found := make(chan int, 1)
	go func() {
		preferred, recovered := u.awaitRecovery(staying, u.cfg.Brokers[:route.current], u.pace.probe<<route.relapses)
		leave()
		if recovered {
			u.log.Info("returning to a preferred broker", "broker", u.cfg.Brokers[preferred].String())
		}
		found <- preferred
	}()
	err = u.serve(ctx, staying, l)
	leave()

	switch {
	case ctx.Err() != nil && u.succeeded.Load() && u.Post != nil:
		u.Post.keep(l)
	case ctx.Err() != nil || err == nil:
		l.signOff()
	default:
		l.Abandon()
	}
	if time.Since(began) >= mqtt.Settled {
		u.backoff.Reset()
	}
	return <-found, err
}

// serve greets the broker, and then sends records and all else side by side.
func (u *Uplink) serve(ctx, staying context.Context, l *line) error {
	aside, stop := context.WithCancel(staying)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	u.listen(aside, l, &running)
	err := u.greet(ctx, l)
	if err == nil {
		if u.Post != nil {
			running.Go(func() { u.announce(aside, l) })
		}
		err = u.send(ctx, staying, l)
	}
	return u.blameSubscription(l, err)
}
