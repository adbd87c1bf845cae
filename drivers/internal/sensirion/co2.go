package sensirion

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
)

const (
	pollEvery = 100 * time.Millisecond
	// overdueAfter is well beyond the 5 s of the slower chip, and within the
	// time that the gateway gives a Read.
	overdueAfter = 8 * time.Second
	// staleAfter bounds the age of a sample. The chips do not say how old
	// theirs is, and one that has stalled keeps its last for ever.
	staleAfter = 30 * time.Second
)

// Sampler fetches samples from a CO2 sensor that measures at its own pace.
type Sampler struct {
	Chip i2cbus.Device
	// Ready's reply has a bit of ReadyMask set while there is a sample to Fetch.
	Ready, Fetch Command
	ReadyMask    uint16

	started, emptied time.Time
}

// Started notes that the chip has just begun to measure.
func (s *Sampler) Started() {
	s.started = time.Now()
	s.emptied = s.started
}

// Next waits for a sample that no earlier call returned. It gives
// drivers.ErrNotReady if ctx's deadline comes before the sample is overdue.
func (s *Sampler) Next(ctx context.Context) ([]uint16, error) {
	chip, retried := s.Chip.Begin(ctx), false
	for {
		unreadFor := time.Since(s.emptied)
		sample := s.Take(chip)
		switch {
		case IsGlitch(chip.Err) && !retried:
			chip.Err, retried = nil, true
		case chip.Err != nil:
			return nil, chip.Err
		case sample != nil && unreadFor <= staleAfter:
			return sample, nil
		case sample == nil && unreadFor > overdueAfter:
			return nil, fmt.Errorf("%s answers but has stopped measuring; "+
				"if that recurs, check its power supply", s.Chip)
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 2*pollEvery {
			return nil, fmt.Errorf("%w: the next measurement is not finished", drivers.ErrNotReady)
		}
		chip.Sleep(pollEvery)
	}
}

// HasSample reports whether the chip's buffer is full.
func (s *Sampler) HasSample(chip *i2cbus.Session) bool { return s.Ready.Ask(chip)[0]&s.ReadyMask != 0 }

// Take empties the chip's buffer, and returns nil if there was no sample.
func (s *Sampler) Take(chip *i2cbus.Session) []uint16 {
	if !s.HasSample(chip) {
		return nil
	}
	sample := s.Fetch.Ask(chip)
	if chip.Err == nil || errors.Is(chip.Err, i2cbus.ErrChecksum) {
		s.emptied = time.Now()
	}
	return sample
}

// CheckCalibration says why a forced recalibration to ppm must not be done
// now. It is drivers.ErrNotReady until the chip has measured for settle.
func (s *Sampler) CheckCalibration(ppm int, settle time.Duration) error {
	if ppm < 400 || ppm > 2000 {
		return fmt.Errorf("cannot calibrate to %d ppm; use 400 to 2000 (outdoor air has about 420)", ppm)
	}
	if left := settle - time.Since(s.started); left > 0 {
		return fmt.Errorf("%w: the sensor must measure in steady air for %.0f minutes first; %.0f s are left",
			drivers.ErrNotReady, settle.Minutes(), math.Ceil(left.Seconds()))
	}
	return nil
}

// Channels are those of [Air].
func (*Sampler) Channels() []drivers.Channel {
	return append([]drivers.Channel{{Name: "co2", Unit: drivers.PPM}}, ClimateChannels()...)
}

// Air returns a CO2 sensor's values, with the fault that 0 ppm stands for.
func Air(ppm, celsius, percent float64) []drivers.Value {
	co2 := drivers.Value{Channel: "co2", Number: max(math.Round(ppm), 0)}
	if co2.Number == 0 {
		co2.Err = errors.New("the sensor reports 0 ppm, its sign of a fault; check its power supply and solder joints, or replace it")
	}
	return append([]drivers.Value{co2}, Climate(celsius, percent)...)
}
