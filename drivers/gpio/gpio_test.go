package gpio

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	periph "periph.io/x/conn/v3/gpio"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/gateway/platform/retry"
)

type keys = drivertest.Keys

func configured(t *testing.T, buses *drivers.Buses, k keys, quantities ...drivers.ChannelName) (*device, []string) {
	table := &drivertest.Table{Keys: k}
	setup := drivertest.Setup(t, table)
	if buses != nil {
		setup.Buses = buses
	}
	for _, q := range quantities {
		setup.Reads = append(setup.Reads, drivers.Read{From: q, Settings: table})
	}
	return Driver.Configure(setup).(*device), table.Rejected
}

// wire is a line that begins low, and flips at given times.
type wire struct {
	start  time.Time
	flips  []int // in ms
	high   bool
	stall  time.Duration // once, before the second call returns
	calls  int
	closed bool
}

func (w *wire) Close() { w.closed = true }

func (w *wire) Next(ctx context.Context, deadline time.Time) (level, error) {
	w.calls++
	if w.calls == 2 {
		time.Sleep(w.stall)
	}
	if len(w.flips) > 0 {
		if at := w.start.Add(time.Duration(w.flips[0]) * time.Millisecond); !at.After(deadline) || !at.After(time.Now()) {
			w.high, w.flips = !w.high, w.flips[1:]
			return level{w.high, at}, retry.Sleep(ctx, time.Until(at))
		}
	}
	err := retry.Sleep(ctx, time.Until(deadline))
	return level{w.high, time.Now()}, err
}

type clock struct{ drivers.Clock }

func (clock) Now() time.Time { return time.Now() }

// stream returns ten minutes of samples, as "1@150" for 1 at 150 ms, and "!" for an error.
func stream(t *testing.T, k keys, w *wire, emitTakes time.Duration) string {
	var got []string
	synctest.Test(t, func(t *testing.T) {
		d, _ := configured(t, nil, k, "motion")
		d.open, w.start = func(pin, periph.Pull) (line, error) { return w, nil }, time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		err := d.Stream(ctx, clock{}, func(sample drivers.Sample, err error) {
			if err != nil {
				got = append(got, "!")
			} else {
				got = append(got, fmt.Sprintf("%v@%d", sample.Values[0].Number, sample.Stamp.Sub(w.start).Milliseconds()))
			}
			time.Sleep(emitTakes)
		})
		if !errors.Is(err, context.DeadlineExceeded) || !w.closed {
			t.Errorf("Stream = %v; the line is closed: %t", err, w.closed)
		}
	})
	return strings.Join(got, " ")
}

func TestDebounce(t *testing.T) {
	const quiet = "0@50 0@270050 0@540050"
	for _, tc := range []struct {
		name  string
		keys  keys
		flips []int
		want  string
	}{
		{"at rest", nil, nil, quiet},
		{"inverted", keys{"invert": true}, nil, "1@50 1@270050 1@540050"},
		{"glitches", nil, []int{1000, 1049, 2000, 2001}, quiet},
		{"the shortest pulse", nil, []int{1000, 1050}, "0@50 1@1050 0@1100 0@271100 0@541100"},
		{"bounces", nil, []int{1000, 1002, 1005, 9000, 9001, 9003}, "0@50 1@1055 0@9053 0@279053 0@549053"},
		{"a glitch in a pulse", nil, []int{1000, 2000, 2010}, "0@50 1@1050 1@271050 1@541050"},
		{"the pull takes a moment", nil, []int{2}, "1@52 1@270052 1@540052"},
		{"a change across a repeat", nil, []int{270040}, "0@50 0@270050 1@270090 1@540090"},
		{"a longer debounce", keys{"debounce": time.Second}, []int{2000, 2900}, "0@1000 0@271000 0@541000"},
	} {
		if got := stream(t, tc.keys, &wire{flips: tc.flips}, 0); got != tc.want {
			t.Errorf("%s: %s; want %s", tc.name, got, tc.want)
		}
	}
}

func TestNoPulseIsLostOrMadeUpWhileTheProcessWaits(t *testing.T) {
	const want = "0@50 1@2050 0@2110 0@272110 0@542110"
	flips := []int{1000, 1010, 2000, 2060}
	if got := stream(t, nil, &wire{flips: flips, stall: time.Minute}, 0); got != want {
		t.Errorf("a stalled process: %s", got)
	}
	if got := stream(t, nil, &wire{flips: flips}, 20*time.Second); got != want {
		t.Errorf("a busy gateway: %s", got)
	}
}

func TestMainsHumIsAFaultAndNoLevel(t *testing.T) {
	w := &wire{}
	for ms := 1000; ms < 600000; ms += 10 {
		w.flips = append(w.flips, ms)
	}
	if got := stream(t, nil, w, 0); got != "0@50 ! !" {
		t.Errorf("got %s", got)
	}
}

func TestAPinAtRestWakesOnlyToRepeat(t *testing.T) {
	w := &wire{}
	stream(t, nil, w, 0)
	if w.calls != 5 {
		t.Errorf("%d waits in ten minutes", w.calls)
	}
}

func TestKeys(t *testing.T) {
	for _, tc := range []struct {
		keys     keys
		quantity drivers.ChannelName
		pin      pin
		pull     periph.Pull
	}{
		{keys{"pin": 17}, "motion", pin{number: 17}, periph.PullDown},
		{keys{"pin": "GPIO17"}, "door", pin{number: 17}, periph.PullUp},
		{keys{"pin": "gpio 0", "invert": true}, "presence", pin{}, periph.PullUp},
		{keys{"pin": "P8_07", "chip": "/dev/gpiochip1", "pull": "none"}, "window", pin{chip: "/dev/gpiochip1", name: "P8_07"}, periph.PullNoChange},
	} {
		d, rejected := configured(t, nil, tc.keys, tc.quantity)
		if rejected != nil || d.pin != tc.pin || d.pull != tc.pull || d.Channels()[0].Name != tc.quantity {
			t.Errorf("%v: %+v, rejected %q", tc.keys, d, rejected)
		}
	}
	for want, k := range map[string]keys{
		"pin: needs a GPIO number": {},
		"pin = 17":                 {"pin": -1},
		`pull: "high" is not`:      {"pin": 4, "pull": "high"},
		"debounce: 1m0s is out":    {"pin": 4, "debounce": time.Minute},
		"chip: needs the full":     {"pin": 4, "chip": "gpiochip0"},
		"from: a pin has only":     {"pin": 4, "from": "GPIO4"},
	} {
		_, rejected := configured(t, nil, k, "door")
		drivertest.WantRejected(t, rejected, want)
	}
	_, rejected := configured(t, nil, keys{"pin": 4})
	drivertest.WantRejected(t, rejected, "read: is missing")
}

func TestOnePinServesOneSensor(t *testing.T) {
	buses := &drivers.Buses{}
	for _, tc := range []struct {
		keys keys
		want string
	}{
		{keys{"id": "pir", "pin": 17}, ""},
		{keys{"pin": "GPIO17"}, `pin 17 is in use by sensor "pir"`},
		{keys{"pin": 17, "chip": "/dev/gpiochip0"}, "set chip in both"},
		{keys{"id": "door", "pin": 3, "chip": "/dev/gpiochip0"}, ""},
		{keys{"pin": 3, "chip": "/dev//gpiochip0"}, `sensor "door"`},
		{keys{"pin": 3, "chip": "/dev/gpiochip1"}, ""},
	} {
		_, rejected := configured(t, buses, tc.keys, "door")
		drivertest.WantRejected(t, rejected, tc.want)
	}
}
