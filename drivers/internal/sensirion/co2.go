package sensirion

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/warmup"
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
	// Warmup begins again when the chip is found silent or idle, as after a loss of power.
	Warmup warmup.Timer

	started, emptied time.Time
	// offered is when the chip last had a sample, which a failed fetch may have used up.
	offered time.Time
	// zeroIsFault is set while the chip has sent nothing but 0 ppm.
	zeroIsFault bool
}

// Started notes that the chip has just begun to measure.
func (s *Sampler) Started() {
	s.started = time.Now()
	s.emptied, s.offered, s.zeroIsFault = s.started, s.started, false
}

// Measure returns the values of a new sample, which convert takes from its words.
// A chip may begin with 0 ppm, also after a restart that nothing else shows, so
// that is a fault only if the next sample has it too.
func (s *Sampler) Measure(ctx context.Context, convert func([]uint16) (ppm, celsius, percent float64)) ([]drivers.Value, error) {
	words, err := s.next(ctx)
	if err != nil {
		if ctx.Err() == nil && !errors.Is(err, drivers.ErrNotReady) && !errors.Is(err, i2cbus.ErrChecksum) {
			s.Warmup.Restart()
		}
		return nil, err
	}
	ppm, celsius, percent := convert(words)
	first := ppm == 0 && !s.zeroIsFault
	s.zeroIsFault = ppm == 0
	if first {
		s.Warmup.Restart()
		return s.Measure(ctx, convert)
	}
	if sum := ppm + celsius + percent; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, errors.New("the sensor sent a value that is not a number; if that recurs, power-cycle or replace it")
	}
	if err := s.Warmup.Check(); err != nil {
		return nil, err
	}
	return air(ppm, celsius, percent), nil
}

// next waits for a sample that no earlier call returned. It gives
// drivers.ErrNotReady if ctx's deadline comes before the sample is overdue.
func (s *Sampler) next(ctx context.Context) ([]uint16, error) {
	chip, retried := s.Chip.Begin(ctx), false
	for {
		unreadFor, idleFor := time.Since(s.emptied), time.Since(s.offered)
		sample := s.Take(chip)
		switch {
		case IsGlitch(chip.Err) && !retried:
			chip.Err, retried = nil, true
			chip.Sleep(i2cbus.LongestStretch)
		case chip.Err != nil:
			return nil, chip.Err
		case sample != nil && unreadFor <= staleAfter:
			return sample, nil
		case sample == nil && idleFor > overdueAfter:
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
	s.offered = time.Now()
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

// Channels are those of [Sampler.Measure].
func (*Sampler) Channels() []drivers.Channel {
	return append([]drivers.Channel{{Name: "co2", Unit: drivers.PPM}}, ClimateChannels()...)
}

// air returns a CO2 sensor's values, with the fault that 0 ppm stands for.
func air(ppm, celsius, percent float64) []drivers.Value {
	co2 := drivers.Value{Channel: "co2", Number: max(math.Round(ppm), 0)}
	if co2.Number == 0 {
		co2.Err = errors.New("the sensor reports 0 ppm, its sign of a fault; check its power supply and solder joints, or replace it")
	}
	return append([]drivers.Value{co2}, Climate(celsius, percent)...)
}
