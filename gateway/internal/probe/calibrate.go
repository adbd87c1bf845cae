package probe

import (
	"context"
	"errors"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/record"
)

// calibrationPatience covers the minutes that a chip must measure first.
const calibrationPatience = 5 * time.Minute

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
		outcome, err := s.Calibrate(ctx, request.PPM)
		if err == nil {
			return send(CalibrateNews{Outcome: outcome})
		}
		if !errors.Is(err, drivers.ErrNotReady) {
			return err
		}
		if attempt%6 == 0 {
			if err := send(CalibrateNews{Waiting: err.Error()}); err != nil {
				return err
			}
		}
		if !pause(waiting, 5*time.Second) {
			return errors.Join(ctx.Err(), err)
		}
	}
}
