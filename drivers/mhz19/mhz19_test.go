package mhz19

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialtest"
)

const readRequest = "FF 01 86 00 00 00 00 00 79"

type keys = drivertest.Keys

func attach(t *testing.T, k keys, sensor serialtest.Device, reads ...drivers.Read) (drivers.Calibrator, *serialtest.Wire) {
	k["port"] = serialtest.PortName
	table := &drivertest.Table{Keys: k}
	setup := drivertest.Setup(t, table, reads...)
	device := Driver.Configure(setup).(drivers.Calibrator)
	drivertest.WantRejected(t, table.Rejected, "")
	return device, serialtest.Attach(setup.Buses, sensor)
}

func TestReplies(t *testing.T) {
	for _, tc := range []struct{ name, reply, want string }{
		{"data sheet", "FF 86 02 20 00 00 00 00 58", "co2=544"},
		{"captured", "FF 86 0D E5 3D 40 42 CF FA", "co2=3557"},
		{"FF inside the frame", "FF 86 01 FF 3E 00 00 00 3C", "co2=511"},
		{"stray byte first", "00 FF 86 02 20 00 00 00 00 58", "co2=544"},
		{"half a frame first", "FF 86 01 FF FF 86 02 20 00 00 00 00 58", "co2=544"},
		{"unread acknowledgement first", "FF 79 01 00 00 00 00 00 86 FF 86 02 20 00 00 00 00 58", "co2=544"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				device, wire := attach(t, keys{}, serialtest.Canned{readRequest: tc.reply})
				drivertest.WantValues(t, device, tc.want)
				wire.WantSent(t, readRequest)
			})
		})
	}
}

func TestRepliesThatAreNoReading(t *testing.T) {
	for _, tc := range []struct {
		reply, want string
		notReady    bool
	}{
		{"", "5 V supply", false},
		{"FF 86 02 20 00 00 00 00 59", "checksum", false},
		{"FF 86 02 20 00", "checksum", false},
		{readRequest, "checksum", false},
		{"FF 86 00 00 00 00 00 00 7A", "starting up", true},
		{"FF 86 01 9A 3D 01 3A 98 CF", "starting up", true},
	} {
		synctest.Test(t, func(t *testing.T) {
			device, _ := attach(t, keys{}, serialtest.Canned{readRequest: tc.reply})
			values, err := device.Read(t.Context())
			drivertest.WantError(t, err, tc.want)
			if values != nil || errors.Is(err, drivers.ErrNotReady) != tc.notReady {
				t.Errorf("%s: Read = %v, %v", tc.reply, values, err)
			}
			if err := device.Start(t.Context()); (err == nil) != tc.notReady {
				t.Errorf("%s: Start = %v; it should succeed exactly if the sensor answers", tc.reply, err)
			}
		})
	}
}

func TestAZeroBeginsTheWarmUpAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sensor := &serialtest.MHZ19{}
		device, _ := attach(t, keys{"warmup": time.Minute}, sensor)
		for _, sensor.PPM = range []int{0, 0, 410} {
			if values, err := device.Read(t.Context()); !errors.Is(err, drivers.ErrNotReady) {
				t.Errorf("at %d ppm, Read = %v, %v", sensor.PPM, values, err)
			}
			if _, err := device.Calibrate(t.Context(), 400); !errors.Is(err, drivers.ErrNotReady) || sensor.Settings != 0 {
				t.Errorf("at %d ppm, Calibrate = %v", sensor.PPM, err)
			}
			time.Sleep(25 * time.Second)
		}
		sensor.PPM = 612
		drivertest.WantValues(t, device, "co2=612")
	})
}

func TestOneBadFrameCostsNoReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device, wire := attach(t, keys{}, &serialtest.MHZ19{PPM: 612})
		wire.Damage = append(wire.Damage, serialtest.FlipBit)
		drivertest.WantValues(t, device, "co2=612")
	})
}

func TestAnUnreadReplyIsNotTakenForTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device, wire := attach(t, keys{}, &serialtest.MHZ19{PPM: 612})
		drivertest.Start(t, device)
		wire.Say(drivertest.Hex("FF 86 02 20 00 00 00 00 58"))
		synctest.Wait()
		drivertest.WantValues(t, device, "co2=612")
	})
}

func TestInternalTemperatureOnlyOnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sensor := serialtest.Canned{readRequest: "FF 86 0D E5 3D 40 42 CF FA"}
		plain, _ := attach(t, keys{}, sensor)
		asked, _ := attach(t, keys{}, sensor, drivers.Read{From: "internal_temperature"})
		if len(plain.Channels()) != 1 || len(asked.Channels()) != 2 {
			t.Errorf("channels %v, and on request %v", plain.Channels(), asked.Channels())
		}
		drivertest.WantValues(t, asked, "co2=3557 internal_temperature=21")
	})
}

func TestStartSendsOnlyWhatWasConfigured(t *testing.T) {
	const (
		autoOn    = "FF 01 79 A0 00 00 00 00 E6"
		autoOff   = "FF 01 79 00 00 00 00 00 86"
		range2000 = "FF 01 99 00 00 00 07 D0 8F"
		range5000 = "FF 01 99 00 00 00 13 88 CB"
	)
	for _, tc := range []struct {
		keys         keys
		first, again []string
	}{
		{keys{}, nil, nil},
		{keys{"auto_calibration": true}, []string{autoOn}, []string{autoOn}},
		{keys{"range_ppm": 2000}, []string{range2000}, nil},
		{keys{"range_ppm": 5000, "auto_calibration": false}, []string{range5000, autoOff}, []string{autoOff}},
	} {
		for _, acknowledges := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				sensor := &serialtest.MHZ19{PPM: 612, Acknowledges: acknowledges}
				device, wire := attach(t, tc.keys, sensor)
				for _, settings := range [][]string{tc.first, tc.again} {
					drivertest.Start(t, device)
					drivertest.WantValues(t, device, "co2=612")
					wire.WantSent(t, slices.Concat([]string{readRequest}, settings, []string{readRequest})...)
				}
				if want := len(tc.first) + len(tc.again); sensor.Settings != want {
					t.Errorf("the sensor took %d settings of %d", sensor.Settings, want)
				}
			})
		}
	}
}

func TestCalibrate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device, wire := attach(t, keys{}, &serialtest.MHZ19{PPM: 530})
		_, err := device.Calibrate(t.Context(), 800)
		drivertest.WantError(t, err, "only to 400 ppm")
		wire.WantSent(t)

		outcome, err := device.Calibrate(t.Context(), 420)
		if err != nil || !strings.Contains(outcome, "read 530 ppm and now takes this air as 400") || !strings.Contains(outcome, "offset = 20") {
			t.Errorf("Calibrate = %q, %v", outcome, err)
		}
		wire.WantSent(t, readRequest, "FF 01 87 00 00 00 00 00 78")
		drivertest.WantValues(t, device, "co2=400")

		wire.Change(func() { wire.Devices = nil })
		_, err = device.Calibrate(t.Context(), 400)
		drivertest.WantError(t, err, "no answer")
	})
}

func TestConfiguration(t *testing.T) {
	table := &drivertest.Table{Keys: keys{"port": "/dev/serial0", "range_ppm": 3000}}
	device := Driver.Configure(drivertest.Setup(t, table))
	drivertest.WantRejected(t, table.Rejected, "range_ppm: 3000 is not a range")
	if warmup := device.(drivers.WarmsUp).Warmup(); warmup < 3*time.Minute {
		t.Errorf("a warm-up of %v lets the MH-Z19B's made-up values through", warmup)
	}
}
