package mqtt

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// Settled is the age at which a connection is no longer young. It is well
	// above the longest pause of a rival with the same client id.
	Settled = 30 * time.Second
	// flapLimit is how many young connections in a row make a pattern.
	flapLimit = 3
)

// Status is the state of a client.
type Status struct {
	Connected bool
	// Broker is the URL in use, or the one tried last.
	Broker string
	// Since is when Connected last changed.
	Since time.Time
	// Problem is the cause and fix of the current fault, or empty.
	Problem string
}

// Health keeps a client's status, and logs each broker's faults when they
// begin or change, and once when they end. It is safe for concurrent use.
type Health struct {
	log      *slog.Logger
	clientID string

	mu       sync.Mutex
	status   Status
	brokers  map[string]*history
	settling *time.Timer
	flapping flapping
}

// history is what is known of one broker.
type history struct {
	fault     string // as logged last
	lasting   bool   // connecting does not show that the fault has ended
	diedYoung int    // connections in a row
}

// Blamed is the end of a connection for which the client knows a cause of its own.
type Blamed struct{ error }

// Blame marks err as such a cause.
func Blame(err error) error { return Blamed{err} }

// NewHealth returns the health of a client that is about to try broker.
func NewHealth(log *slog.Logger, broker Broker, clientID string) *Health {
	return &Health{
		log: log, clientID: clientID, brokers: map[string]*history{},
		status: Status{Broker: broker.String(), Since: time.Now()},
	}
}

// Status returns the current state.
func (h *Health) Status() Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.status
}

// Up notes a new connection, and what does not work on it, if anything.
func (h *Health) Up(broker Broker, problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.setConnected(true)
	h.status.Broker = broker.String()
	past := h.history()
	h.status.Problem = past.fault
	// Connecting is no recovery from faults that only show afterwards.
	switch {
	case problem != nil:
		h.fail(problem)
	case past.lasting:
	case past.diedYoung >= flapLimit:
		since := h.status.Since
		h.settling = time.AfterFunc(Settled, func() { h.settle(since) })
	default:
		h.recover()
	}
}

// Inherit notes a connection that another client has had since some time.
func (h *Health) Inherit(broker Broker, since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.status = Status{Connected: true, Broker: broker.String(), Since: since}
}

func (h *Health) settle(since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.status.Connected && h.status.Since.Equal(since) {
		h.history().diedYoung = 0
		h.recover()
	}
}

// Impaired notes a problem that leaves the connection standing.
func (h *Health) Impaired(problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fail(problem)
}

// Works notes that the connection does its job, which ends any fault but that
// of dying young.
func (h *Health) Works() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.status.Problem != "" && (h.history().diedYoung < flapLimit || time.Since(h.status.Since) >= Settled) {
		h.recover()
	}
}

// Down notes a failed attempt or the end of a connection. It reports whether
// the broker is worth another try before any other.
func (h *Health) Down(broker Broker, err error) (retry bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	blamed := errors.As(err, new(Blamed))
	lasting := blamed || errors.Is(err, ErrNoAnswer)
	dropped := h.status.Connected && !lasting
	young := time.Since(h.status.Since) < Settled
	h.setConnected(false)
	h.status.Broker = broker.String()
	past := h.history()
	silent := errors.Is(err, errFellSilent) // That is no rival's doing.
	if dropped && young && !silent {
		past.diedYoung++
	} else if !young || !errors.As(err, new(turnedAway)) { // NATS turns rivals away for a moment.
		past.diedYoung = 0
	}
	if past.diedYoung >= flapLimit {
		err = fmt.Errorf("connections keep dying young; most likely another client uses the id %q, such as a gateway cloned from this one, so give each its own id under [gateway], or its own client_id; or else check the network and the broker's log", h.clientID)
	}
	h.fail(err)
	past.lasting = lasting
	if dropped {
		h.noteDrop()
	}
	return dropped && past.diedYoung < flapLimit && !silent
}

// Closed notes that the client has hung up of its own accord.
func (h *Health) Closed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.setConnected(false)
	h.flapping.reset()
}

func (h *Health) setConnected(connected bool) {
	if h.settling != nil {
		h.settling.Stop()
	}
	if h.status.Connected != connected {
		h.status.Connected, h.status.Since = connected, time.Now()
	}
}

func (h *Health) history() *history {
	if h.brokers[h.status.Broker] == nil {
		h.brokers[h.status.Broker] = &history{}
	}
	return h.brokers[h.status.Broker]
}

func (h *Health) fail(err error) {
	h.status.Problem = err.Error()
	past := h.history()
	if past.fault == h.status.Problem {
		return
	}
	past.fault = h.status.Problem
	if h.flapping.hasLogged(past.fault) {
		return
	}
	message := "no connection; retrying"
	if h.status.Connected {
		message = "connected, with a problem"
	}
	h.log.Warn(message, "broker", h.status.Broker, "error", err)
}

func (h *Health) recover() {
	past := h.history()
	h.status.Problem, past.fault, past.lasting = "", "", false
	if !h.flapping.on() {
		h.log.Info("connected", "broker", h.status.Broker)
	}
}
