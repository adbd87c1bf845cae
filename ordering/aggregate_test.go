package ordering

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

// defined is a slot's value by the definition alone, from all of a sensor's
// readings in the order of their stamps.
func defined(aggregate Aggregate, readings []Value, slot Stamp, interval time.Duration) (number float64, ok bool) {
	var own []float64
	var before *Value
	for _, v := range readings {
		if v.Stamp <= slot.add(-interval) {
			before = &v
		} else if v.Stamp <= slot {
			own = append(own, v.Number)
		}
	}
	var sum float64
	for _, number := range own {
		sum += number
	}
	switch {
	case len(own) == 0 && before == nil:
		return 0, false
	case aggregate == Sum:
		return sum, true
	case len(own) == 0:
		return before.Number, true
	case aggregate == State && before != nil:
		own = append(own, before.Number)
	}
	return map[Aggregate]float64{
		Mean: sum / float64(len(own)), Min: slices.Min(own), Max: slices.Max(own), State: slices.Max(own), Latest: own[len(own)-1],
	}[aggregate], true
}

// Each room has every aggregate from two sensors. Readings come late, out of
// order and twice, and the last revision of each slot must be as defined.
func TestAggregatesEndAsDefined(t *testing.T) {
	const interval, length = 10 * time.Second, 200
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 3))
		s := scenario{
			config:   Config{Buffer: 1 + random.IntN(20), ReviseFor: time.Hour, SilentAfter: 3, MaxAhead: time.Minute},
			rooms:    []Room{{ID: "lab", Interval: interval, Timeout: time.Duration(random.IntN(30)) * time.Second}},
			readings: map[int][]Reading{}, restarts: map[int]bool{random.IntN(length): true, random.IntN(length): true},
		}
		all := map[Quantity][]Value{}
		for i := range 2 * State {
			sensor := Sensor{Quantity: Quantity(fmt.Sprint("s", i)), Aggregate: 1 + i%State, Hold: time.Hour}
			s.rooms[0].Sensors = append(s.rooms[0].Sensors, sensor)
			maxDelay, every := []int{1, 15, 100}[random.IntN(3)], 2+random.IntN(40)
			for second := random.IntN(every); second < length; second += 1 + random.IntN(every) {
				v := Value{Quantity: sensor.Quantity, Stamp: origin.add(time.Duration(second)*time.Second - time.Millisecond), Number: float64(random.IntN(100))}
				if sensor.Aggregate == State {
					v.Number = float64(random.IntN(2))
				}
				all[v.Quantity] = append(all[v.Quantity], v)
				for range 1 + random.IntN(5)/4 {
					at := second + random.IntN(maxDelay)
					s.readings[at] = append(s.readings[at], Reading{Room: "lab", Value: v})
				}
			}
		}
		r := s.runMachine(t, s.config.Buffer)
		if roomy := s.runMachine(t, math.MaxInt); !reflect.DeepEqual(r.out, roomy.out) {
			t.Fatalf("seed %d: the output depends on the buffer", seed)
		}
		for slot := origin; slot < origin.add(2*length*time.Second); slot = slot.add(interval) {
			sent := revision{Transaction: r.tempStore.sent[slotKey{"lab", slot}]}
			for _, sensor := range s.rooms[0].Sensors {
				readings := all[sensor.Quantity]
				want, ok := defined(sensor.Aggregate, readings, slot, interval)
				got := sent.value(sensor.Quantity)
				if got == nil && sensor.Aggregate == Sum && want == 0 {
					continue
				}
				if (got != nil) != ok || ok && math.Abs(got.Number-want) > 1e-9 {
					t.Fatalf("seed %d, aggregate %d, slot %v: got %+v, want %v, %t", seed, sensor.Aggregate, slot.sub(origin), got, want, ok)
				}
			}
		}
	}
}

// numbers tells the last revision of each slot as "10=1", or "10=(1)" if held.
func numbers(r *rig) (words []string) {
	var all []Transaction
	for _, tx := range r.tempStore.sent {
		all = append(all, tx)
	}
	slices.SortFunc(all, func(a, b Transaction) int { return cmp.Compare(a.Slot, b.Slot) })
	for _, tx := range all {
		format := map[bool]string{false: "%g=%g", true: "%g=(%g)"}[tx.Values[0].Held]
		words = append(words, fmt.Sprintf(format, tx.Slot.sub(origin).Seconds(), tx.Values[0].Number))
	}
	return words
}

func TestStates(t *testing.T) {
	for _, tc := range []struct{ name, events, want string }{
		{"a pulse between two slots", "a1=0@1 a13=1@13 a16=0@16", "[10=0 20=1 30=(0) 40=(0) 50=(0)]"},
		{"on until into the next slot", "a1=1@1 a12=0@12", "[10=1 20=1 30=(0) 40=(0) 50=(0)]"},
		{"on ends sooner than off", "a1=1@1", "[10=1 20=(1)]"},
		{"samples on the slots", "a10=1@10 a20=0@20", "[10=1 20=0 30=(0) 40=(0) 50=(0) 60=(0)]"},
		{"over a restart", "a1=1@1 down3@12 a25=0@22", "[10=1 20=(1) 30=1 40=(0) 50=(0) 60=(0)]"},
		{"a backlog", "a1=0@1 a12=1@45 a25=0@45", "[10=0 20=1 30=1 40=(0) 50=(0) 60=(0)]"},
	} {
		r := newRig(storyConfig, Room{"lab", 10 * time.Second, 0, []Sensor{{Quantity: "a", Aggregate: State, Hold: 40 * time.Second, HoldOn: 20 * time.Second}}})
		play(t, r, tc.events)
		if got := fmt.Sprint(numbers(r)); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestASignOfLifeKeepsAStateButBringsNoneBack(t *testing.T) {
	r := newRig(storyConfig, Room{"lab", 10 * time.Second, 0, []Sensor{{Quantity: "a", Aggregate: State, Hold: 25 * time.Second}}})
	r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: "a", Stamp: origin, Number: 1}})
	for _, at := range []time.Duration{20 * time.Second, 70 * time.Second} {
		r.runTo(at)
		r.Alive(r.now, "lab", "a", r.now.Wall)
	}
	r.runTo(time.Hour)
	if got, want := fmt.Sprint(numbers(r)), "[0=1 10=(1) 20=(1) 30=(1) 40=(1)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNothingStandsWhileTheGatewayIsLongOff(t *testing.T) {
	r := newRig(storyConfig, Room{"lab", 30 * time.Minute, 0, []Sensor{{Quantity: "a", Aggregate: State, Hold: 5 * time.Hour}}})
	play(t, r, "a0=0@0 down14000@1")
	if got, want := fmt.Sprint(numbers(r)), "[0=0 1800=(0) 3600=(0) 14400=(0) 16200=(0)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPolledAggregateAwaitsTheReadOnItsSlot(t *testing.T) {
	r := newRig(storyConfig, Room{"lab", 10 * time.Second, 25 * time.Second, []Sensor{{Quantity: "a", Aggregate: Mean, Polled: true}}})
	play(t, r, "a5=1@5 !a9@5 a10=2@11 !a14@11")
	if got := fmt.Sprint(told(r.out), numbers(r)); got != "10:a10@11[10=1.5]" {
		t.Errorf("got %s", got)
	}
}

func TestARetainedStateIsUsedOnlyIfItIsNews(t *testing.T) {
	r := newRig(storyConfig, Room{"lab", 10 * time.Second, 0, []Sensor{{Quantity: "a", Aggregate: State, Hold: 15 * time.Second}}})
	for i, number := range []float64{1, 1, 0} {
		r.runTo(time.Duration(i) * 30 * time.Second)
		r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: "a", Stamp: r.now.Wall, Number: number}, Unstamped: true, Waited: true, Retained: true})
	}
	r.runTo(time.Hour)
	if got, want := fmt.Sprint(numbers(r)), "[0=1 10=(1) 60=0 70=(0)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnAggregateAwaitsTheReadingsOnTheirWay(t *testing.T) {
	const delay = 5 * time.Second
	for _, every := range []time.Duration{time.Second, 4 * time.Second} {
		r := newRig(storyConfig, Room{"lab", usualInterval, usualInterval, []Sensor{{Quantity: "a", Aggregate: Sum, Learns: true}}})
		for at := every; at <= time.Hour+time.Minute; at += every {
			r.runTo(at + delay)
			r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: "a", Stamp: origin.add(at), Number: 1}})
		}
		for _, tx := range r.out {
			if tx.Rev > 0 || tx.Values[0].Number != float64(usualInterval/every) || tx.at-tx.Slot.sub(origin) > 2*delay {
				t.Fatalf("every %v: %+v", every, tx)
			}
		}
		if len(r.out) != 12 {
			t.Errorf("every %v: %d slots", every, len(r.out))
		}
	}
}

func TestCountsThatAreAlwaysALittleLateAreNoFlood(t *testing.T) {
	config := storyConfig
	config.LateBurst = 10
	r := newRig(config, Room{"lab", usualInterval, usualInterval, []Sensor{{Quantity: "a", Aggregate: Sum, Hold: time.Hour}}})
	for at := time.Duration(0); at < 3*time.Hour; at += 5 * time.Second {
		r.runTo(at + 30*time.Second)
		r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: "a", Stamp: origin.add(at), Number: 1}})
	}
	if lost := r.counters().TooLate; lost > 0 {
		t.Errorf("%d counts were lost", lost)
	}
}
