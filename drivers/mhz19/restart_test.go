package mhz19

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialtest"
)

// scripted is a sensor whose value depends on the time. Below zero, its frames are bad.
type scripted struct {
	serialtest.MHZ19
	ppm func() int
}

func (s *scripted) Hear(request []byte) ([]byte, time.Duration) {
	s.PPM = s.ppm()
	reply, delay := s.MHZ19.Hear(request)
	if s.PPM < 0 && reply != nil {
		reply = serialtest.FlipBit(reply)
	}
	return reply, delay
}

// air moves a little with each measurement, as a real sensor's value does.
func air(ppm int) int { return ppm + int(time.Now().Unix()/5%7) }

// readings reads as the gateway does, until the end.
func readings(t *testing.T, device drivers.Polled, interval time.Duration, end time.Time) (ppm []int) {
	for ; time.Now().Before(end); time.Sleep(time.Until(time.Now().Truncate(interval).Add(interval))) {
		values, err := device.Read(t.Context())
		if err == nil {
			ppm = append(ppm, int(values[0].Number))
		} else if !errors.Is(err, drivers.ErrNotReady) {
			_ = device.Start(t.Context()) // The next read tells.
		}
	}
	return ppm
}

func TestStartValuesAreNoReadingsWheneverTheReadsFall(t *testing.T) {
	for _, tc := range []struct{ room, first, then int }{{800, 1215, 410}, {2400, 388, 555}, {900, 400, 0}, {900, 60548, 436}, {430, 1215, 500}} {
		for _, interval := range []time.Duration{2 * time.Second, time.Minute, 5 * time.Minute} {
			for offset := time.Duration(0); offset < 200*time.Second; offset += time.Second + offset/3 {
				synctest.Test(t, func(t *testing.T) {
					restart := time.Now().Add(10*time.Minute - offset)
					device, _ := attach(t, keys{}, &scripted{ppm: func() int {
						switch age := time.Since(restart); {
						case age < 0 || age >= 3*time.Minute:
							return air(tc.room)
						case age < 2*time.Second:
							return -1
						case age < 6*time.Second:
							return tc.first
						}
						return tc.then
					}})
					time.Sleep(time.Until(restart.Add(-3 * interval).Truncate(interval)))
					got := readings(t, device, interval, restart.Add(4*time.Minute+2*interval))
					if slices.Min(got) < tc.room || slices.Max(got) > tc.room+6 {
						t.Errorf("%v, read every %v, %v after the restart: %v", tc, interval, offset, got)
					}
					if _, err := device.Read(t.Context()); err != nil {
						t.Errorf("%v, read every %v, %v after the restart: no recovery: %v", tc, interval, offset, err)
					}
				})
			}
		}
	}
}

func TestABadFrameThen1215Then410(t *testing.T) {
	for _, warmup := range []time.Duration{0, time.Minute} {
		for _, room := range []int{612, 1200} {
			synctest.Test(t, func(t *testing.T) {
				sensor := &serialtest.MHZ19{PPM: room}
				device, wire := attach(t, keys{"warmup": warmup, "auto_calibration": false}, sensor)
				readings(t, device, time.Second, time.Now().Add(time.Second))
				wire.Damage = append(wire.Damage, serialtest.FlipBit)
				for _, sensor.PPM = range []int{1215, 1215, 410, 410, 410, 410} {
					drivertest.WantNotReady(t, device)
					time.Sleep(25 * time.Second)
				}
				sensor.PPM = 640
				drivertest.WantValues(t, device, "co2=640")
				if sensor.Settings != 1 {
					t.Errorf("auto_calibration was sent %d times after the restart", sensor.Settings)
				}
			})
		}
	}
}

func TestAGlitchBetweenReadsShowsARestartWithAnyValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sensor := &serialtest.MHZ19{PPM: 612}
		device, wire := attach(t, keys{}, sensor)
		drivertest.WantValues(t, device, "co2=612")
		wire.Say([]byte{0})
		time.Sleep(time.Minute)
		sensor.PPM = 4013
		drivertest.WantNotReady(t, device)
	})
}

func TestTrueFastChangesGetThrough(t *testing.T) {
	for _, badFrames := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var level int
			device, wire := attach(t, keys{}, &scripted{ppm: func() int { return air(level) }})
			for i, next := range []int{800, 800, 2600, 1212, 450, 900, 407, 4900} {
				level = next
				if badFrames && i > 1 {
					wire.Damage = append(wire.Damage, serialtest.FlipBit)
				}
				values, err := device.Read(t.Context())
				if err != nil || int(values[0].Number) < level || int(values[0].Number) > level+6 {
					t.Errorf("bad frames %t, at %d ppm: %v, %v", badFrames, level, values, err)
				}
				time.Sleep(5 * time.Minute)
			}
		})
	}
}

func TestAirThatTrulyStaysAtAStartValueIsOnlyLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sensor := &serialtest.MHZ19{PPM: 900}
		device, _ := attach(t, keys{}, sensor)
		drivertest.WantValues(t, device, "co2=900")
		sensor.PPM = 400
		drivertest.WantNotReady(t, device)
		time.Sleep(defaultWarmup)
		drivertest.WantValues(t, device, "co2=400")
	})
}
