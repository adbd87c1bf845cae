package commission

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
)

const (
	// calibrationPatience covers the minutes that a chip must measure first.
	calibrationPatience = 5 * time.Minute
	calibrationRetry    = 5 * time.Second
	// attemptsPerNews gives the operator a line every half minute.
	attemptsPerNews = 6
)

// CalibrateRequest tells a sensor how much CO2 its air holds.
type CalibrateRequest struct {
	Sensor record.ID
	PPM    int
	// OnlyCheck stops at whether the sensor takes a calibration.
	OnlyCheck bool
}

// CalibrateNews is why the calibration waits, or else its outcome.
type CalibrateNews struct {
	Waiting, Outcome string
}

func calibrate(ctx context.Context, b bench, request CalibrateRequest, send func(CalibrateNews) error) error {
	s, err := b.find(request.Sensor)
	if err != nil {
		return err
	}
	if err := s.Calibrates(); err != nil || request.OnlyCheck {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, calibrationPatience)
	defer cancel()
	for attempt := 0; ; attempt++ {
		outcome, err := b.calibrateIfWarm(ctx, s, request.PPM)
		if err == nil {
			return send(CalibrateNews{Outcome: outcome})
		}
		if !errors.Is(err, drivers.ErrNotReady) {
			return err
		}
		if attempt%attemptsPerNews == 0 {
			if err := send(CalibrateNews{Waiting: err.Error()}); err != nil {
				return err
			}
		}
		if !pause(waiting, calibrationRetry) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// calibrateIfWarm keeps a warm-up value from becoming the baseline. Only the
// daemon knows since when a sensor has been there.
func (b bench) calibrateIfWarm(ctx context.Context, s *sensors.Sensor, ppm int) (outcome string, err error) {
	if left := s.WarmupLeft(); left > 0 && b.alone == nil {
		return "", fmt.Errorf("%w: the sensor is warming up for another %v", drivers.ErrNotReady, left.Round(time.Second))
	}
	return s.Calibrate(ctx, ppm)
}
