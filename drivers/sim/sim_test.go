package sim

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
)

type keys = drivertest.Keys

var midnight = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// leapingClock passes each sleep at once, until its end.
type leapingClock struct {
	now, end time.Time
	// step is added to the first sleep, as when the clock is set.
	step time.Duration
}

func (c *leapingClock) Now() time.Time { return c.now }

func (c *leapingClock) Sleep(_ context.Context, d time.Duration) error {
	c.now, c.step = c.now.Add(d+c.step), 0
	if !c.now.Before(c.end) {
		return context.Canceled
	}
	return nil
}

func hours(from, to float64) *leapingClock {
	return &leapingClock{now: at(from), end: at(to)}
}

func at(hour float64) time.Time { return midnight.Add(time.Duration(hour * float64(time.Hour))) }

type arrival struct {
	stamp   time.Time
	delay   time.Duration
	channel drivers.ChannelName
	number  float64
}

func setupOf(t *testing.T, k keys, from ...drivers.ChannelName) drivers.Setup {
	setup := drivertest.Setup(t, &drivertest.Table{Keys: k})
	for _, name := range from {
		setup.Reads = append(setup.Reads, drivers.Read{From: name})
	}
	return setup
}

func run(t *testing.T, setup drivers.Setup, clock *leapingClock) (arrivals []arrival) {
	t.Helper()
	err := Driver.Configure(setup).(drivers.Streamed).Stream(t.Context(), clock, func(s drivers.Sample, err error) {
		if err != nil || len(s.Values) != 1 {
			t.Fatalf("got %v, %v; want one value", s, err)
		}
		arrivals = append(arrivals, arrival{s.Stamp, clock.now.Sub(s.Stamp), s.Values[0].Channel, s.Values[0].Number})
	})
	if rejected := setup.Settings.(*drivertest.Table).Rejected; !errors.Is(err, context.Canceled) || len(rejected) > 0 {
		t.Fatal(err, rejected)
	}
	return arrivals
}

func TestEachChannelOnEachMultipleOfTheInterval(t *testing.T) {
	setup := setupOf(t, nil)
	setup.Interval = 7 * time.Minute // It divides no day.
	arrivals := run(t, setup, hours(9, 16))
	if len(arrivals) != 60*5 {
		t.Errorf("got %d samples, want 5 for each of 60 slots", len(arrivals))
	}
	for _, a := range arrivals {
		if a.stamp.Unix()%420 != 0 || a.delay != 0 || a.channel == "people" {
			t.Fatalf("got %+v", a)
		}
	}
}

func TestCO2FollowsTheMassBalance(t *testing.T) {
	// The same room, stepped by the second from the day before.
	want, co2 := map[time.Time]float64{}, 420.0
	for now := at(-24); now.Before(at(24)); now = now.Add(time.Second) {
		want[now] = co2
		people := 0.0
		if now.Hour() == 9 || now.Hour() == 10 {
			people = 12
		}
		co2 += (people*0.005e-3*1e6 - (240+22*people)/3600*(co2-420)) / 240
	}
	// It starts in the middle of the meeting.
	arrivals := run(t, setupOf(t, keys{"volume": "240 m3", "timetable": []string{"09:00-11:00 12"}}, "co2"), hours(10, 24))
	if arrivals[0].number < 750 {
		t.Errorf("an hour into a meeting, CO2 is %v", arrivals[0].number)
	}
	for _, a := range arrivals {
		if math.Abs(a.number-want[a.stamp]) > 16 {
			t.Errorf("%v: CO2 is %v, want about %.0f", a.stamp, a.number, want[a.stamp])
		}
	}
}

func TestTimetableInLocalTime(t *testing.T) {
	setup := setupOf(t, keys{"timetable": []string{"23:00-2:00 3", "01:00-03:00 4", "00:00-24:00 1"}}, "people")
	setup.Interval, setup.Timezone = time.Hour, time.FixedZone("", 2*3600)
	var got []float64
	for _, a := range run(t, setup, hours(20, 26)) {
		got = append(got, a.number)
	}
	if want := []float64{1, 4, 4, 8, 5, 1}; !slices.Equal(got, want) {
		t.Errorf("people from 22:00 on are %v, want %v", got, want)
	}
}

func TestDefaultTimetableIsNeverStillForLong(t *testing.T) {
	for s := range seed(50) {
		table, still := defaultTimetable(s), 0
		for minute := range 2 * minutesPerDay {
			still++
			if table[minute%minutesPerDay] != table[(minute+1)%minutesPerDay] {
				still = 0
			}
			if still > 180 {
				t.Fatalf("seed %d: nobody comes or goes for three hours", s)
			}
		}
	}
}

func TestASlotDependsOnTheSeedAlone(t *testing.T) {
	afternoonCO2 := func(seed int, start float64, from ...drivers.ChannelName) []arrival {
		all := run(t, setupOf(t, keys{"seed": seed, "delayed": 0.3, "lost": 0.1}, from...), hours(start, 18))
		return slices.DeleteFunc(all, func(a arrival) bool { return a.channel != "co2" || a.stamp.Before(at(12)) })
	}
	first := afternoonCO2(7, 0)
	if !slices.Equal(first, afternoonCO2(7, 11.99, "co2")) {
		t.Error("a later start with fewer channels changed the samples")
	}
	if slices.Equal(first, afternoonCO2(8, 0)) {
		t.Error("another seed changed nothing")
	}
}

func TestSharesOfDelayedAndLost(t *testing.T) {
	arrivals := run(t, setupOf(t, keys{"delayed": 0.3, "lost": 0.1, "max_delay": 20 * time.Minute}), hours(0, 240))
	delayed, longest := 0.0, time.Duration(0)
	for _, a := range arrivals {
		longest = max(longest, a.delay)
		if a.delay > 0 {
			delayed++
		}
	}
	lost, delayed := 1-float64(len(arrivals))/(240*12*5), delayed/float64(len(arrivals))
	if math.Abs(lost-0.1) > 0.015 || math.Abs(delayed-0.3) > 0.015 || longest > 20*time.Minute || longest < 19*time.Minute {
		t.Errorf("lost %.3f, delayed %.3f by up to %v", lost, delayed, longest)
	}
}

func TestASetClockNeitherFloodsNorStalls(t *testing.T) {
	for _, step := range []float64{1000, -1000} {
		clock := hours(0, step+1)
		clock.step = at(step).Sub(midnight)
		if got := len(run(t, setupOf(t, nil, "co2"), clock)); got != 12 {
			t.Errorf("an hour with a step of %v h gave %d samples, want 12", step, got)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, k := range []keys{
		{"delayed": 10.0}, {"lost": -0.1}, {"max_delay": 1000 * time.Hour}, {"volume": "80 m2"}, {"volume": "nan"},
		{"timetable": []string{"9-10 3"}}, {"timetable": []string{"09:00-25:00 3"}}, {"timetable": []string{"09:00-09:00 3"}},
	} {
		table := &drivertest.Table{Keys: k}
		Driver.Configure(drivertest.Setup(t, table))
		if key, _, _ := strings.Cut(strings.Join(table.Rejected, ""), ":"); len(table.Rejected) != 1 || !table.Has(key) {
			t.Errorf("%v was rejected with %q", k, table.Rejected)
		}
	}
}

func TestVolumeIsTheRoomsUnlessGiven(t *testing.T) {
	for want, k := range map[float64]keys{240: nil, 60: {"volume": "60 m3"}} {
		setup := setupOf(t, k)
		setup.Volume = 240
		if got := readVolume(setup); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
