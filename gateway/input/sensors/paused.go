package sensors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/model/record"
)

// excuseWhilePaused keeps the rooms from waiting for a paused sensor or holding
// its values, until ctx ends. It says so repeatedly, as a step of the clock cancels
// the one, and a reading that still waits the other.
func (s *Sensor) excuseWhilePaused(ctx context.Context) {
	for ctx.Err() == nil {
		s.sink.Submit(pipeline.Input{Events: s.forEachQuantity(nil, pipeline.Event{Kind: pipeline.Paused})})
		s.excuse(s.sink.Now().AddDate(100, 0, 0))
		_ = s.sink.Sleep(ctx, max(slices.Min(s.intervals), time.Second))
	}
	s.excuse(s.sink.Now())
}

// ignore counts a message to a paused sensor.
func (s *Sensor) ignore() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.ignored++
	s.notifyWatchers(update{err: errPaused})
}

// pausedStatus needs s.mu held.
func (s *Sensor) pausedStatus() Status {
	status := Status{Health: record.Paused, Problem: errPaused.Error(), Ignored: s.state.ignored}
	if status.Ignored > 0 {
		status.Problem += fmt.Sprintf(" (messages ignored: %d)", status.Ignored)
	}
	return status
}

var errPaused = errors.New("a command has paused it; the command resume_sensor ends that")
