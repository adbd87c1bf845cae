package sensors

import (
	"context"
	"errors"

	"roomgate/drivers"
)

// This file serves commissioning: it gets at a sensor outside its slots,
// taking turns with the poller if that runs. Nothing here becomes a reading.

// update is what a watcher receives: values, or why some input held none.
type update struct {
	measured []Measurement
	err      error
}

// Sample returns the sensor's values now or, if it sends when it likes, its
// next ones. It shows the bytes on the way to tracer, which may be nil.
func (s *Sensor) Sample(ctx context.Context, tracer drivers.Tracer) ([]Measurement, error) {
	device, polled := s.Device.(drivers.Polled)
	if !polled {
		return s.watch(ctx, tracer)
	}
	if tracer != nil {
		ctx = drivers.WithTracer(ctx, tracer)
	}
	values, err := whenStarted(ctx, s, device, device.Read)
	if err != nil && s.stop == nil && ctx.Err() == nil && !errors.Is(err, drivers.ErrNotReady) {
		s.noteFailure(err) // No poller will find out, and have it started again.
	}
	return s.measure(values), err
}

// Calibrate tells a sensor whose device is a [drivers.Calibrator] what its air holds.
func (s *Sensor) Calibrate(ctx context.Context, ppm int) (outcome string, err error) {
	device := s.Device.(drivers.Calibrator)
	outcome, err = whenStarted(ctx, s, device, func(ctx context.Context) (string, error) { return device.Calibrate(ctx, ppm) })
	if err == nil {
		s.log.Info("was calibrated: " + outcome)
	}
	return outcome, err
}

// whenStarted calls f, after starting the device if no one has.
func whenStarted[T any](ctx context.Context, s *Sensor, device drivers.Polled, f func(context.Context) (T, error)) (result T, err error) {
	if err := s.start(ctx, device); err != nil {
		return result, err
	}
	return call(ctx, s, f)
}

func (s *Sensor) watch(ctx context.Context, tracer drivers.Tracer) ([]Measurement, error) {
	updates := make(chan update, 1)
	s.mu.Lock()
	s.state.watchers[updates] = tracer
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.state.watchers, updates)
	}()
	select {
	case u := <-updates:
		return u.measured, u.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// notifyWatchers needs s.mu held, and never waits for a watcher.
func (s *Sensor) notifyWatchers(u update) {
	for updates := range s.state.watchers {
		select {
		case updates <- u:
		default:
		}
	}
}

func (s *Sensor) trace(direction drivers.Direction, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, tracer := range s.state.watchers {
		if tracer != nil {
			tracer(direction, data)
		}
	}
}
