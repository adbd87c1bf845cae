// Package uplink publishes the outbox to the first broker that works.
//
// Every record is sent until a broker acknowledges it, and first copies leave
// in order. That is all an acknowledgement proves: a broker also acknowledges
// what its ACL denies, and may lose what it has queued.
package uplink

import (
	"context"
	"log/slog"
	"time"

	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/link"
	"roomgate/gateway/internal/pipeline"
)

// Outbox is the durable queue. It is not used after Run has returned.
type Outbox interface {
	// Read blocks until there is a record after the given seq, or ctx ends.
	// Seqs rise, but may skip.
	Read(ctx context.Context, after uint64, limit int) ([]pipeline.Queued, error)
	// Delivered says that all up to seq are acknowledged. It never blocks.
	Delivered(seq uint64)
}

// Uplink sends one outbox to one list of brokers.
type Uplink struct {
	cfg    config.Uplink
	outbox Outbox
	log    *slog.Logger
	health *link.Health

	ackTimeout, probeInterval time.Duration

	// Only Run's goroutine touches these.
	delivered uint64
	backoff   link.Backoff
}

// New returns an uplink that will resume after the seq delivered. It adds the
// uplink's name to what it logs.
func New(cfg config.Uplink, outbox Outbox, delivered uint64, log *slog.Logger) *Uplink {
	log = log.With("uplink", string(cfg.Name))
	return &Uplink{
		cfg: cfg, outbox: outbox, delivered: delivered, log: log,
		health:     link.NewHealth(log, cfg.Brokers[0], cfg.Login.ClientID),
		ackTimeout: ackTimeout, probeInterval: probeInterval,
	}
}

// Status says whether and where the uplink is connected.
func (u *Uplink) Status() link.Status { return u.health.Status() }

// Run sends until ctx ends, and then returns within a second.
func (u *Uplink) Run(ctx context.Context) {
	defer u.health.Closed()
	route := route{brokers: len(u.cfg.Brokers)}
	for ctx.Err() == nil {
		broker := u.cfg.Brokers[route.current]
		preferred, err := u.use(ctx, route)
		switch {
		case ctx.Err() != nil:
		case err == nil:
			u.health.Closed()
			route.failBack(preferred)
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
func (u *Uplink) use(ctx context.Context, route route) (preferred int, err error) {
	broker := u.cfg.Brokers[route.current]
	conn, err := link.Connect(ctx, broker, u.cfg.Login, link.Session{})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	u.health.Up(broker, nil)
	if !route.returned.IsZero() {
		u.health.Works() // It has just acknowledged a probe.
	}
	began, before := time.Now(), u.delivered

	staying, leave := context.WithCancel(ctx)
	found := make(chan int, 1)
	go func() {
		preferred, recovered := u.awaitRecovery(staying, u.cfg.Brokers[:route.current], u.probeInterval<<route.relapses)
		leave()
		if recovered {
			u.log.Info("returning to a preferred broker", "broker", u.cfg.Brokers[preferred].String())
		}
		found <- preferred
	}()
	err = u.send(ctx, staying, conn)
	leave()

	if u.delivered != before || time.Since(began) >= link.Settled {
		u.backoff.Reset()
	}
	return <-found, err
}
