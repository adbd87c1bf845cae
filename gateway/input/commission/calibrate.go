package commission

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/config"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/retry"
)

const (
	// calibrationTimeout covers the minutes that a chip must measure first.
	calibrationTimeout = 5 * time.Minute
	calibrationRetry   = 5 * time.Second
	// attemptsPerUpdate gives the operator a line every half minute.
	attemptsPerUpdate = 6
)

// CalibrateOptions tells a sensor how much CO2 its air holds.
type CalibrateOptions struct {
	Sensor record.ID
	PPM    int
	// OnlyCheck stops at whether the sensor takes a calibration.
	OnlyCheck bool
}

// CalibrateUpdate is why the calibration waits, or else its outcome.
type CalibrateUpdate struct {
	Waiting, Outcome string
}

// Calibrate does a forced recalibration of a CO2 sensor.
func (g Gateway) Calibrate(ctx context.Context, o CalibrateOptions, receive func(CalibrateUpdate) error) error {
	stateDir, err := config.StateDir(g.ConfigPath)
	if err != nil {
		return err
	}
	return calibrateJob.run(ctx, stateDir, g.load, o, receive)
}

func (s session) calibrate(ctx context.Context, o CalibrateOptions, send func(CalibrateUpdate) error) error {
	sensor, err := s.find(o.Sensor)
	if err != nil {
		return err
	}
	if _, ok := sensor.Device.(drivers.Calibrator); !ok {
		return fmt.Errorf("the %s driver has no calibration; correct the value with offset in the sensor's read table", sensor.Driver)
	}
	if o.OnlyCheck {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, calibrationTimeout)
	defer cancel()
	for attempt := 0; ; attempt++ {
		outcome, err := s.calibrateIfWarm(ctx, sensor, o.PPM)
		if err == nil {
			return send(CalibrateUpdate{Outcome: outcome})
		}
		if !errors.Is(err, drivers.ErrNotReady) {
			return err
		}
		if attempt%attemptsPerUpdate == 0 {
			if err := send(CalibrateUpdate{Waiting: err.Error()}); err != nil {
				return err
			}
		}
		if retry.Sleep(waiting, calibrationRetry) != nil {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// calibrateIfWarm keeps a warm-up value from becoming the baseline. Only the
// daemon knows since when a sensor has been there.
func (s session) calibrateIfWarm(ctx context.Context, sensor *sensors.Sensor, ppm int) (outcome string, err error) {
	if left := sensor.WarmupLeft(); left > 0 && !s.standalone {
		return "", fmt.Errorf("%w: the sensor is warming up for another %v", drivers.ErrNotReady, left.Round(time.Second))
	}
	return sensor.Calibrate(ctx, ppm)
}
