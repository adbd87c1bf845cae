package config

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/platform/tomlfile"
)

type fakeDevice struct {
	channels []drivers.Channel
}

func (d fakeDevice) Channels() []drivers.Channel { return d.channels }

type fakeChip struct{ fakeDevice }

func (fakeChip) Start(context.Context) error                   { return nil }
func (fakeChip) Read(context.Context) ([]drivers.Value, error) { return nil, nil }
func (fakeChip) Warmup() time.Duration                         { return time.Minute }

type fakeRadio struct{ fakeDevice }

func (fakeRadio) Topic() string                                 { return "in" }
func (fakeRadio) Decode([]byte, bool) ([]drivers.Sample, error) { return nil, nil }

// fakes are a chip with fixed channels, a meter with required keys, and a
// wireless sensor.
var fakes = []drivers.Driver{
	{Name: "chip", Configure: func(s drivers.Setup) drivers.Device {
		s.Settings.Int("address", 0x62)
		return fakeChip{fakeDevice{[]drivers.Channel{
			{Name: "co2", Unit: drivers.PPM}, {Name: "temperature", Unit: drivers.Celsius}, {Name: "volts", Unit: drivers.Volt},
		}}}
	}},
	{Name: "meter", Configure: func(s drivers.Setup) drivers.Device {
		if port, host := s.Settings.String("port", ""), s.Settings.String("host", ""); port == "" && host == "" {
			s.Settings.Reject("port", "is missing; give port or host")
		}
		for _, read := range s.Reads {
			if read.Settings.String("type", "int16") != "int16" {
				read.Settings.Reject("type", "is unknown; write int16")
			}
		}
		return fakeChip{asRead(s)}
	}},
	{Name: "radio", Configure: func(s drivers.Setup) drivers.Device { return fakeRadio{asRead(s)} }},
}

func asRead(s drivers.Setup) fakeDevice {
	device := fakeDevice{}
	for _, read := range s.Reads {
		device.channels = append(device.channels, drivers.Channel{Name: read.From})
	}
	return device
}

// lines lets a test write a file on one line, with | for each line break.
func lines(text string) []byte { return []byte(strings.ReplaceAll(text, "|", "\n")) }

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("/etc/rg/a.toml", lines(text), fakes)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// expect checks that there is one problem for each of want, in order. In a
// want, … stands for any text, and so does its end.
func expect(t *testing.T, got []tomlfile.Problem, want ...string) {
	t.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(want); i++ {
		rest := got[i].String()
		for part := range strings.SplitSeq(want[i], "…") {
			var found bool
			_, rest, found = strings.Cut(rest, part)
			ok = ok && found
		}
	}
	if !ok {
		t.Errorf("got\n%v\nwant\n%s", tomlfile.Problems(got), strings.Join(want, "\n"))
	}
}

func problemsOf(t *testing.T, err error) tomlfile.Problems {
	t.Helper()
	problems, ok := errors.AsType[tomlfile.Problems](err)
	if err != nil && !ok {
		t.Fatalf("the error is a %T, not tomlfile.Problems", err)
	}
	return problems
}
