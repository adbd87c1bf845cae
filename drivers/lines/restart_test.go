package lines

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
)

func TestZerosAfterARestartAreNoReadings(t *testing.T) {
	for _, boot := range []string{"Booting...", "\xf8\x00 ets Jan  8 2013,rst cause:2, boot mode:(3,6)", "rst:0x1 (POWERON_RESET)", "Initializing sensors"} {
		synctest.Test(t, func(t *testing.T) {
			b := newBoard(t, nil, "lux", "pir")
			b.stream(t.Context())
			b.print("\nlux=300 pir=0\nlux=0 pir=0\n" + boot + "\nlux=0 pir=0\nlux=0 pir=1\nlux=310 pir=0\nlux=0 pir=0\n")
			b.want(t, "lux=300 pir=0 | lux=0 pir=0 | pir=1 | lux=310 pir=0 | lux=0 pir=0")

			b.samples = nil
			b.print(boot + "\nlux=0\n")
			time.Sleep(unsetFor)
			b.print("lux=0 pir=0\n")
			b.want(t, "lux=0 pir=0")
		})
	}
}

func TestATemperatureOfZeroAtTheFirstStartIsNoReading(t *testing.T) {
	r := newRestarts(drivertest.Setup(t, &drivertest.Table{}, drivers.Read{From: "t", Signed: true}))
	r.note("Starting")
	if got := r.measured([]drivers.Value{{Channel: "t"}, {Channel: "rh"}}); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func warmingBoard(t *testing.T) *board {
	b := newBoard(t, nil, "co2")
	b.device.(*device).restarts = newRestarts(drivertest.Setup(t, &drivertest.Table{Keys: drivertest.Keys{"warmup": time.Minute}}))
	b.stream(t.Context())
	return b
}

func TestTheWarmUpFollowsARestartOfTheBoardAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := warmingBoard(t)
		b.print("\nco2=900\nSensor error\nco2=901\nboot\nco2=410\n")
		time.Sleep(time.Minute)
		b.print("co2=902\n")
		b.want(t, "co2=900 | co2=901 | co2=902")
		if len(b.errs) != 1 || !errors.Is(b.errs[0], drivers.ErrNotReady) {
			t.Errorf("reported %v", b.errs)
		}
	})
}

func TestAMessageInEveryRoundIsNoRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := warmingBoard(t)
		for range 4 {
			b.print("\nStarting measurement\nco2=900\n")
			time.Sleep(40 * time.Second)
		}
		b.want(t, "co2=900 | co2=900")
	})
}
