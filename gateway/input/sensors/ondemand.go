package sensors

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"roomgate/drivers"
)

// This file serves commissioning: it gets at a sensor outside its slots,
// taking turns with the poller if that runs. Nothing here becomes a reading.

// update is what a watcher receives: values, or why some input held none.
type update struct {
	measured []Measurement
	err      error
}

type watcher struct {
	updates chan update
	tracer  drivers.Tracer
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

// CheckCalibrator says why the sensor takes no calibration, if it does not.
func (s *Sensor) CheckCalibrator() error {
	if _, ok := s.Device.(drivers.Calibrator); !ok {
		return fmt.Errorf("the %s driver has no calibration; correct the value with offset in the sensor's read table", s.Driver)
	}
	return nil
}

// Calibrate tells a sensor that passes CheckCalibrator what its air holds.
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

// Listen runs a streamed device until ctx ends, for Sample where no daemon does.
func (s *Sensor) Listen(ctx context.Context) {
	if device, ok := s.Device.(drivers.Streamed); ok {
		s.stream(ctx, device)
	}
}

func (s *Sensor) watch(ctx context.Context, tracer drivers.Tracer) ([]Measurement, error) {
	w := &watcher{make(chan update, 1), tracer}
	s.mu.Lock()
	s.state.watchers = append(s.state.watchers, w)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.state.watchers = slices.DeleteFunc(s.state.watchers, func(other *watcher) bool { return other == w })
	}()
	select {
	case u := <-w.updates:
		return u.measured, u.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// notifyWatchers needs s.mu held, and never waits for a watcher.
func (s *Sensor) notifyWatchers(u update) {
	for _, w := range s.state.watchers {
		select {
		case w.updates <- u:
		default:
		}
	}
}

func (s *Sensor) trace(direction drivers.Direction, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.state.watchers {
		if w.tracer != nil {
			w.tracer(direction, data)
		}
	}
}
