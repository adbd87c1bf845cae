package modbus

import (
	"maps"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialtest"
)

type keys = drivertest.Keys

func read(from string, k keys) drivers.Read {
	return drivers.Read{From: drivers.ChannelName(from), Settings: &drivertest.Table{Keys: k}}
}

// configured returns a device and all that was rejected in its tables.
func configured(buses *drivers.Buses, k keys, reads ...drivers.Read) (drivers.Polled, []string) {
	table := &drivertest.Table{Keys: k}
	device := Driver.Configure(drivers.Setup{Settings: table, Reads: reads, Buses: buses})
	for _, read := range reads {
		table.Rejected = append(table.Rejected, read.Settings.(*drivertest.Table).Rejected...)
	}
	return device.(drivers.Polled), table.Rejected
}

// onPort returns the keys of address 1 on the model's port, with more on top.
func onPort(more keys) keys {
	k := keys{"port": serialtest.PortName, "address": 1}
	maps.Copy(k, more)
	return k
}

func TestSensorKeys(t *testing.T) {
	for _, tc := range []struct {
		keys keys
		want string
	}{
		{onPort(keys{"baud": 19200, "parity": "even", "pause": 50 * time.Millisecond}), ""},
		{keys{"host": "vav-3"}, ""},
		{keys{"host": "[fd00::3]:5020", "address": 255}, ""},
		{keys{"address": 1}, "port: is missing"},
		{keys{"port": serialtest.PortName}, "address: is missing"},
		{onPort(keys{"address": 0}), "address: 0 is out of range; use 1 to 247"},
		{onPort(keys{"address": 248}), "address: 248"},
		{onPort(keys{"host": "vav-3"}), "port: is for a serial line"},
		{keys{"host": "vav-3", "baud": 9600}, "baud: is for a serial line"},
		{keys{"host": "tcp://vav-3:502"}, "host: must be"},
		{keys{"host": "vav-3:70000"}, "host: must be"},
		{keys{"host": ""}, "host: must be"},
		{onPort(keys{"max_registers": 126}), "max_registers: 126"},
		{onPort(keys{"max_gap": -1}), "max_gap: -1"},
		{onPort(keys{"pause": time.Minute}), "pause: 1m0s is out of range"},
		{onPort(keys{"reply_timeout": time.Duration(0)}), "reply_timeout: 0s"},
	} {
		_, rejected := configured(drivertest.Setup(t, nil).Buses, tc.keys, read("input:0", nil))
		drivertest.WantRejected(t, rejected, tc.want)
	}
}

func TestReadKeys(t *testing.T) {
	float := keys{"type": "float32"}
	for want, reads := range map[string][]drivers.Read{
		"":                                     {read("holding:0x6B", float), read("holding:0x6B", float), read("holding:40001", nil)},
		"read: is missing":                     nil,
		`write "holding:0"`:                    {read("40001", nil)},
		`write "holding:107"`:                  {read("40108", nil)},
		`write "input:0"`:                      {read("30001", nil)},
		`write "input:10000"`:                  {read("310001", nil)},
		`write "holding:4"`:                    {read("4x0005", nil)},
		`write "holding:6"`:                    {read("holding:400007", nil)},
		`write "discrete:2"`:                   {read("10003", nil)},
		`write "coil:0"`:                       {read("00001", nil)},
		"type: coil:3 is one bit":              {read("coil:3", keys{"type": "int16"})},
		`from: must name a register`:           {read("co2", nil)},
		`"input:-1" needs a wire address`:      {read("input:-1", nil)},
		`"input:65536" needs a wire address`:   {read("input:65536", nil)},
		"takes two registers":                  {read("input:65535", float)},
		`type: "float" is not a type`:          {read("input:0", keys{"type": "float"})},
		`order: "BA" is not a byte order`:      {read("input:0", keys{"type": "int32", "order": "BA"})},
		"also read with another type or order": {read("input:0", nil), read("input:0", float)},
	} {
		_, rejected := configured(drivertest.Setup(t, nil).Buses, onPort(nil), reads...)
		drivertest.WantRejected(t, rejected, want)
	}
}

func TestSpellingsOfOneHostShareALine(t *testing.T) {
	buses := drivertest.Setup(t, nil).Buses
	a, _ := configured(buses, keys{"host": "VAV-3"}, read("input:0", nil))
	b, _ := configured(buses, keys{"host": "vav-3:502", "address": 2}, read("input:0", nil))
	if a.(*device).client.Line != b.(*device).client.Line {
		t.Error("two connections to one host")
	}
}

func FuzzParseRegister(f *testing.F) {
	for _, seed := range []string{"input:007", "holding:0xFFFF", "40001", "4x0001", "holding:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := parseRegister(text); err == nil {
			if again, err := parseRegister(r.String()); err != nil || again != r {
				t.Errorf("%q is %v, which reads back as %v, %v", text, r, again, err)
			}
		}
	})
}
