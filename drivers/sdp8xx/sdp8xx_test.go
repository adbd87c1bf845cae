package sdp8xx

import (
	"math"
	"testing"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cmodel"
)

var hundredPascals = drivertest.Hex("17 70 B9 11 F8 20 00 3C 39")

func ticks(count int16) []byte { return i2cmodel.Words(uint16(count), 0x11F8, 60) }

func fan(more drivertest.Keys) drivertest.Keys {
	more["k_factor"], more["k_unit"] = 134.0, "m³/h, Pa"
	return more
}

func TestRead(t *testing.T) {
	type keys = drivertest.Keys
	type replies = [][]byte
	for _, tc := range []struct {
		name    string
		keys    keys
		samples replies
		want    string
	}{
		{"125 Pa part", nil, replies{drivertest.Hex("17 70 B9 FC 18 D7 00 F0 03")}, "25"},
		{"fan", fan(keys{}), replies{hundredPascals}, "100 air_flow=1340"},
		{"VAV box", keys{"k_factor": 900.0, "k_unit": "CFM,inH2O"}, replies{hundredPascals}, "100 air_flow=968.9"},
		{"litres", keys{"k_factor": 10.0, "k_unit": "L/s, Pa"}, replies{hundredPascals}, "100 air_flow=360"},
		{"noise at rest", fan(keys{}), replies{drivertest.Hex("FF E2 A3 11 F8 20 00 3C 39")}, "-0.5 air_flow=0"},
		{"noise is averaged before the root", fan(keys{}), replies{ticks(-30), ticks(30)}, "0 air_flow=0"},
		{"tubes swapped", fan(keys{}), replies{ticks(-6000)}, "-100 air_flow=!"},
		{"over range", fan(keys{}), replies{hundredPascals, ticks(math.MaxInt16)}, "! air_flow=!"},
		{"under range", nil, replies{ticks(math.MinInt16)}, "!"},
		{"sea level", keys{"altitude_m": 0.0}, replies{hundredPascals}, "95.337"},
		{"1000 m is 898.75 hPa", keys{"altitude_m": 1000.0}, replies{hundredPascals}, "107.483"},
		// 1367.3 m³/h at a true 100 Pa, times √(966/950).
		{"thin air", fan(keys{"pressure_hpa": 950.0, "air_temperature": 14.0}), replies{hundredPascals}, "101.684 air_flow=1378.8"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			i2cmodel.Run(t, i2cmodel.Chips{0x25: &i2cmodel.SDP8xx{Samples: tc.samples}}, func(t *testing.T, rig *i2cmodel.Rig) {
				drivertest.WantValues(t, rig.Started(Driver, tc.keys), "differential_pressure="+tc.want)
			})
		})
	}
}

func TestDensity(t *testing.T) {
	if got, err := (air{hectopascals: 950, celsius: 14}).flow(134, 100); got != 1367.3 || err != nil {
		t.Errorf("flow = %v, %v; want 1367.3", got, err)
	}
}

func TestStillMeasuringAndUnplugged(t *testing.T) {
	newChip := func() i2cmodel.Chip { return &i2cmodel.SDP8xx{Samples: [][]byte{hundredPascals}, Measuring: true} }
	i2cmodel.PlugCycle(t, Driver, 0x25, newChip, "differential_pressure=100")
}

func TestFaults(t *testing.T) {
	chip := &i2cmodel.SDP8xx{}
	i2cmodel.Run(t, i2cmodel.Chips{0x25: chip}, func(t *testing.T, rig *i2cmodel.Rig) {
		device := rig.Started(Driver, nil)
		chip.Samples = [][]byte{i2cmodel.Words(6000, 0x11F8, 0)}
		drivertest.WantFailure(t, device, "scale factor")
		chip.Samples = [][]byte{hundredPascals, drivertest.Hex("17 70 B9 11 F8 20 00 3D 39")}
		drivertest.WantFailure(t, device, "wrong checksum")
		chip.Measuring = false // After a brown-out.
		drivertest.WantFailure(t, device, "no answer")
		chip.Product = i2cmodel.Words(0x0301, 0x0101)
		drivertest.WantError(t, device.Start(drivertest.Context(t)), "not an SDP8xx")
	})
}

func TestRejected(t *testing.T) {
	for _, tc := range []struct {
		keys drivertest.Keys
		want string
	}{
		{drivertest.Keys{"k_factor": 134.0}, "k_unit: give"},
		{drivertest.Keys{"k_factor": 134.0, "k_unit": "cfm"}, "k_unit: give"},
		{drivertest.Keys{"k_unit": "L/s, Pa"}, "k_factor: air flow needs"},
		{drivertest.Keys{"k_factor": math.NaN(), "k_unit": "L/s, Pa"}, "k_factor: air flow needs"},
		{drivertest.Keys{"air_temperature": 14.0}, "air_temperature: the air's density also needs"},
	} {
		drivertest.WantRefusal(t, Driver, tc.keys, tc.want)
	}
	table := &drivertest.Table{}
	device := Driver.Configure(drivertest.Setup(t, table, drivers.Read{From: "air_flow"}))
	if len(table.Rejected) != 1 || len(device.Channels()) != 2 {
		t.Errorf("flow without a K-factor: rejected %q, with channels %v", table.Rejected, device.Channels())
	}
}
