package senseairs8

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialtest"
)

// The data sheet's requests.
const (
	readCO2             = "FE 04 00 00 00 04 E5 C6"
	clearAcknowledgment = "FE 06 00 00 00 00 9D C5"
	calibrate           = "FE 06 00 01 7C 06 6C C7"
	readAcknowledgment  = "FE 03 00 00 00 01 90 05"
	readABC             = "FE 03 00 1F 00 01 A1 C3"
	abcOff              = "FE 06 00 1F 00 00 AC 03"
	abcOn               = "FE 06 00 1F 00 B4 AC 74"
)

var dataSheet = serialtest.Canned{
	readCO2:             "FE 04 08 00 00 00 00 00 00 01 90 16 E6",
	clearAcknowledgment: clearAcknowledgment,
	calibrate:           calibrate,
	readAcknowledgment:  "FE 03 02 00 20 AD 88",
	readABC:             "FE 03 02 00 B4 AC 27",
	abcOff:              abcOff,
}

// with runs test on a sensor whose auto_calibration is true, false or nil.
func with(t *testing.T, sensor serialtest.Device, autoCalibration any, test func(*testing.T, drivers.Calibrator, *serialtest.Wire)) {
	synctest.Test(t, func(t *testing.T) {
		setup := drivertest.Setup(t, &drivertest.Table{Keys: drivertest.Keys{"port": serialtest.PortName, "auto_calibration": autoCalibration}})
		test(t, Driver.Configure(setup).(drivers.Calibrator), serialtest.Attach(setup.Buses, sensor))
	})
}

func TestDataSheetSession(t *testing.T) {
	with(t, dataSheet, false, func(t *testing.T, device drivers.Calibrator, wire *serialtest.Wire) {
		drivertest.Start(t, device)
		wire.WantSent(t, readCO2, readABC, abcOff)
		if outcome, err := device.Calibrate(t.Context(), 400); err != nil || strings.Contains(outcome, "offset") {
			t.Errorf("Calibrate = %q, %v", outcome, err)
		}
		wire.WantSent(t, readCO2, clearAcknowledgment, calibrate, readAcknowledgment)
		drivertest.WantValues(t, device, "co2=400")
	})
}

func TestStartWritesOnlyADifference(t *testing.T) {
	for _, tc := range []struct {
		setting any
		hours   uint16
		want    []string
	}{
		{nil, 0, []string{readCO2}},
		{nil, 180, []string{readCO2}},
		{true, 336, []string{readCO2, readABC}},
		{false, 0, []string{readCO2, readABC}},
		{true, 0, []string{readCO2, readABC, abcOn}},
	} {
		sensor := serialtest.NewS8(612)
		sensor.Holding[0x1F] = tc.hours
		with(t, sensor, tc.setting, func(t *testing.T, device drivers.Calibrator, wire *serialtest.Wire) {
			drivertest.Start(t, device)
			wire.WantSent(t, tc.want...)
			writes := sensor.Writes
			drivertest.Start(t, device)
			if sensor.Writes != writes {
				t.Error("a second start wrote again")
			}
			drivertest.WantValues(t, device, "co2=612")
		})
	}
}

func TestFaultsAreNoReadings(t *testing.T) {
	with(t, serialtest.Canned{readCO2: "FE 04 08 00 20 00 00 00 00 27 10 2C E4"}, nil, func(t *testing.T, device drivers.Calibrator, _ *serialtest.Wire) {
		drivertest.WantError(t, drivertest.WantValues(t, device, "co2=!")[0].Err, "reports out of range;")
	})
	sensor := serialtest.NewS8(612)
	with(t, sensor, nil, func(t *testing.T, device drivers.Calibrator, _ *serialtest.Wire) {
		for bit := range 7 {
			sensor.Input[0] = 1 << bit
			drivertest.WantValues(t, device, "co2=!")
		}
		sensor.Input[0], sensor.Input[3] = 0, 0
		if _, err := device.Read(t.Context()); !errors.Is(err, drivers.ErrNotReady) {
			t.Errorf("before the first measurement: %v", err)
		}
		sensor.Input[3] = 0xFFEC
		drivertest.WantValues(t, device, "co2=-20")
	})
}

func TestBadReplies(t *testing.T) {
	for reply, want := range map[string]string{
		"":                                       "5 V supply",
		"FE 04 08 00 00 00 00 00 00 01 91 16 E6": "checksum",
		"FE 84 02 F2 F1":                         "exception 02",
	} {
		with(t, serialtest.Canned{readCO2: reply}, nil, func(t *testing.T, device drivers.Calibrator, _ *serialtest.Wire) {
			drivertest.WantError(t, device.Start(t.Context()), want)
			_, err := device.Read(t.Context())
			drivertest.WantError(t, err, want)
		})
	}
}

func TestTheFrameIsFoundAgain(t *testing.T) {
	with(t, serialtest.NewS8(612), nil, func(t *testing.T, device drivers.Calibrator, wire *serialtest.Wire) {
		wire.Damage = append(wire.Damage, serialtest.Prepend("5B 49 5D 20 FE 04"), serialtest.Prepend(abcOff), serialtest.FlipBit)
		for range 3 {
			drivertest.WantValues(t, device, "co2=612")
		}
	})
}

func TestCalibrate(t *testing.T) {
	sensor := serialtest.NewS8(530)
	with(t, sensor, nil, func(t *testing.T, device drivers.Calibrator, wire *serialtest.Wire) {
		for _, ppm := range []int{0, 1000} {
			_, err := device.Calibrate(t.Context(), ppm)
			drivertest.WantError(t, err, "only to 400 ppm")
		}
		wire.WantSent(t)

		if outcome, err := device.Calibrate(t.Context(), 420); err != nil || !strings.Contains(outcome, "offset = 20") {
			t.Errorf("Calibrate = %q, %v", outcome, err)
		}
		drivertest.WantValues(t, device, "co2=400")

		sensor.Unsteady = true // The first calibration's acknowledgement must not count for this one.
		_, err := device.Calibrate(t.Context(), 400)
		drivertest.WantError(t, err, "declined")
	})
}

func TestTheWarmUpFollowsARestartOfTheSensorAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		setup := drivertest.Setup(t, &drivertest.Table{Keys: drivertest.Keys{"port": serialtest.PortName, "warmup": time.Minute}})
		device, sensor := Driver.Configure(setup).(drivers.Polled), serialtest.NewS8(900)
		serialtest.Attach(setup.Buses, sensor)
		drivertest.WantValues(t, device, "co2=900")
		for _, sensor.Input[3] = range []uint16{0, 1400} {
			drivertest.WantNotReady(t, device)
			time.Sleep(30 * time.Second)
		}
		drivertest.WantValues(t, device, "co2=1400")
	})
}
