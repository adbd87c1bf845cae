package mqtt

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/logs"
)

var errSessionLost = errors.New("what it had queued is gone, with all that was published since; " +
	"have the broker keep sessions across its restarts (mosquitto's persistence), and for longer than an outage lasts")

// Sessions remembers the persistent sessions that a program has left with
// brokers, so that it can tell a lost one from a first connection. It is safe for concurrent use.
type Sessions struct {
	path     string
	log      *slog.Logger
	warnings logs.Throttle

	mu    sync.Mutex
	saved struct {
		Lost uint64 `json:"lost"`
		// Known goes by broker and client id.
		Known map[string]Held `json:"sessions"`
		// Tells has the brokers that have ever said that they had kept a session.
		Tells []string `json:"tells,omitempty"`
	}
}

// Held is what a session holds where the broker limits its subscriptions. Elsewhere it is zero.
type Held struct {
	Limit   int      `json:"limit,omitempty"`
	Filters []string `json:"filters,omitempty"`
}

// LoadSessions reads a file, if there is one. Without a path it remembers only for this run.
func LoadSessions(path string, log *slog.Logger) *Sessions {
	s := &Sessions{path: path, log: log}
	if err := disk.ReadJSON(path, &s.saved); err != nil {
		log.Warn("counts lost sessions from 0", "error", fmt.Errorf("%s: %w", path, err))
	}
	if s.saved.Known == nil {
		s.saved.Known = map[string]Held{}
	}
	return s
}

func sessionKey(broker Broker, login Login) string { return broker.String() + " " + login.ClientID }

// Knows reports whether it has left a session under that login.
func (s *Sessions) Knows(broker Broker, login Login) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.saved.Known[sessionKey(broker, login)]
	return known
}

// Resume takes a new connection, and reports whether a session that should be there may not be.
// It logs and counts that, a moment later if the broker has yet to show that it would tell.
func (s *Sessions) Resume(ctx context.Context, broker Broker, login Login, conn *Conn) (held Held, lost bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, known := s.saved.Known[sessionKey(broker, login)]
	tells := slices.Contains(s.saved.Tells, broker.String())
	if conn.SessionPresent() && !tells {
		s.saved.Tells = append(s.saved.Tells, broker.String())
		s.save()
	}
	if !known || conn.SessionPresent() {
		return held, false
	}
	delete(s.saved.Known, sessionKey(broker, login))
	if tells {
		s.countLoss(broker)
		return Held{}, true
	}
	go func() {
		if !hidesSessions(ctx, broker, Visitor(login)) && ctx.Err() == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.countLoss(broker)
		}
	}()
	return Held{}, true
}

func (s *Sessions) countLoss(broker Broker) {
	s.saved.Lost++
	s.save()
	s.warnings.Warn(s.log.With("broker", broker.String()), "the broker has lost the session", errSessionLost)
}

// hidesSessions reports whether a broker denies having a session that it has
// just been given, as ActiveMQ Classic does with all. It ends that session.
func hidesSessions(ctx context.Context, broker Broker, login Login) bool {
	conn, err := Connect(ctx, broker, login, Session{Persistent: true})
	if err != nil {
		return false
	}
	// RabbitMQ keeps no session without a subscription. Nothing is ever queued for this one.
	refused, err := conn.Subscribe(ctx, []string{"roomgate-unused"})
	conn.Close()
	again := func(session Session) (absent bool) {
		time.Sleep(LoginPause)
		conn, err := Connect(context.WithoutCancel(ctx), broker, login, session)
		if err != nil {
			return false
		}
		conn.Close()
		return !conn.SessionPresent()
	}
	defer again(Session{})
	return err == nil && len(refused) == 0 && again(Session{Persistent: true})
}

// Keep notes a session that has subscriptions. It writes only what has changed.
func (s *Sessions) Keep(broker Broker, login Login, held Held) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if before, known := s.saved.Known[sessionKey(broker, login)]; !known || before.Limit != held.Limit || !slices.Equal(before.Filters, held.Filters) {
		s.saved.Known[sessionKey(broker, login)] = held
		s.save()
	}
}

// Lost returns how many sessions have ever been.
func (s *Sessions) Lost() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.saved.Lost
}

func (s *Sessions) save() {
	if s.path == "" {
		return
	}
	if err := disk.ReplaceJSON(s.path, s.saved); err != nil {
		s.warnings.Warn(s.log, "cannot save its sessions; check the disk's free space", err)
	}
}
