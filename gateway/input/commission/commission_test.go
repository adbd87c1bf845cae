package commission

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/config"
	"roomgate/gateway/model/record"
)

// chip behaves as the I2C CO2 sensors do: it needs time after its start, for
// a value and more for a calibration.
type chip struct {
	firstValue, settle time.Duration
	// hang, if set, holds a read whatever its context says.
	hang chan struct{}

	started              time.Time
	starts, calibrations int
}

func (*chip) Channels() []drivers.Channel { return []drivers.Channel{{Name: "co2", Unit: drivers.PPM}} }

func (c *chip) Start(context.Context) error {
	c.started = time.Now()
	c.starts++
	return nil
}

func (c *chip) Read(context.Context) ([]drivers.Value, error) {
	if c.hang != nil {
		<-c.hang
	}
	if time.Since(c.started) < c.firstValue {
		return nil, drivers.ErrNotReady
	}
	return []drivers.Value{{Channel: "co2", Number: 612}}, nil
}

func (c *chip) Calibrate(_ context.Context, ppm int) (string, error) {
	if time.Since(c.started) < c.settle {
		return "", drivers.ErrNotReady
	}
	c.calibrations++
	return fmt.Sprint("calibrated to ", ppm), nil
}

// do runs a job on the chip, without a daemon.
func do[Request, Item any](t *testing.T, j job[Request, Item], c *chip, request Request) (items []Item, err error) {
	load := func() (*config.Config, error) {
		driver := drivers.Driver{Name: "chip", Configure: func(drivers.Setup) drivers.Device { return c }}
		return config.Parse("test.toml", []byte("[[room]]\nid = 'lab'\n[[sensor]]\nid = 'air'\nroom = 'lab'\ndriver = 'chip'"), []drivers.Driver{driver})
	}
	err = j.run(t.Context(), t.TempDir(), load, request, func(item Item) error {
		items = append(items, item)
		return nil
	})
	return items, err
}

func TestRead(t *testing.T) {
	for _, tc := range []struct {
		name       string
		firstValue time.Duration
		hangs      bool
		want       string
	}{
		{"ready within the wait", 5 * time.Second, false, "612"},
		{"never ready", time.Hour, false, "not ready"},
		{"a hung bus", 0, true, "bus is hung"},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := &chip{firstValue: tc.firstValue}
			if tc.hangs {
				c.hang = make(chan struct{})
				defer close(c.hang)
			}
			got, err := do(t, readJob, c, ReadOptions{Wait: 10 * time.Second})
			if err != nil || len(got) != 1 || !strings.Contains(fmt.Sprint(got[0].Values, got[0].Errors), tc.want) || c.starts != 1 {
				t.Errorf("%s: %+v, %v after %d starts; want %q", tc.name, got, err, c.starts, tc.want)
			}
		})
	}
}

func TestCalibrateWaitsForTheChipWithoutRestartingIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &chip{settle: 3 * time.Minute}
		news, err := do(t, calibrateJob, c, CalibrateOptions{Sensor: "air", PPM: 420})
		if err != nil || news[0].Waiting == "" || news[len(news)-1].Outcome != "calibrated to 420" || c.starts != 1 || c.calibrations != 1 {
			t.Errorf("%+v, %v with the chip at %+v", news, err, c)
		}
	})
}

func TestCalibrateGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &chip{settle: time.Hour}
		if _, err := do(t, calibrateJob, c, CalibrateOptions{Sensor: "air", PPM: 420}); !errors.Is(err, drivers.ErrNotReady) || c.calibrations != 0 {
			t.Errorf("%v after %d calibrations", err, c.calibrations)
		}
	})
}

func TestCommonSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(1234567 * time.Millisecond)
		slot := commonSlot([]record.Room{{Interval: 7 * time.Minute}, {Interval: 5 * time.Minute}, {Interval: 200 * time.Millisecond}})
		if age := time.Since(slot); slot.UnixNano()%int64(35*time.Minute) != 0 || age < 0 || age >= 35*time.Minute {
			t.Errorf("%v is not the latest multiple of 35 minutes before %v", slot, time.Now())
		}
	})
}
