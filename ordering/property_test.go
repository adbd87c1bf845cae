package ordering

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

const scenarioLength = 200 // seconds

// scenario is random rooms, and what happens to them in each second.
type scenario struct {
	config   Config
	rooms    []Room
	readings map[int][]Reading
	excuses  map[int][]Reading
	restarts map[int]bool
}

func newScenario(seed uint64) scenario {
	random := rand.New(rand.NewPCG(seed, 1))
	seconds := func(n int) time.Duration { return time.Duration(random.IntN(n)) * time.Second }
	s := scenario{
		config: Config{
			Buffer: 1 + random.IntN(20), ReviseFor: seconds(100), SilentAfter: 1 + random.IntN(4),
			MaxAhead: seconds(30), MaxAge: 60*time.Second + seconds(100),
		},
		readings: map[int][]Reading{}, excuses: map[int][]Reading{}, restarts: map[int]bool{},
	}
	for range random.IntN(4) {
		s.restarts[random.IntN(scenarioLength)] = true
	}
	for i := range 1 + random.IntN(3) {
		room := Room{ID: RoomID(fmt.Sprint("room", i)), Interval: 4*time.Second + 2*seconds(4), Timeout: seconds(40)}
		for _, q := range "abcd"[:1+random.IntN(4)] {
			sensor := Sensor{Quantity: Quantity(q)}
			if random.IntN(5) == 0 {
				sensor.Hold = time.Second + seconds(40)
			}
			room.Sensors = append(room.Sensors, sensor)
			s.addSensor(random, room, sensor)
		}
		s.rooms = append(s.rooms, room)
	}
	return s
}

func (s *scenario) addSensor(random *rand.Rand, room Room, sensor Sensor) {
	loss, repeats := random.Float64()*random.Float64(), random.Float64()/2
	maxDelay := []int{1, 3, 20, 120}[random.IntN(4)]
	polled, deadFrom := random.IntN(4) == 0, random.IntN(2*scenarioLength)
	for second := 0; second < scenarioLength; second += int(room.Interval.Seconds()) {
		reading := Reading{Room: room.ID, Value: Value{Quantity: sensor.Quantity, Stamp: origin.add(time.Duration(second) * time.Second)}}
		if polled {
			s.excuses[second+1] = append(s.excuses[second+1], reading)
		}
		if random.Float64() < loss || second > deadFrom && second < deadFrom+60 {
			continue
		}
		for again := true; again; again = random.Float64() < repeats {
			switch random.IntN(20) {
			case 0:
				reading.Number = math.NaN()
			case 1:
				reading.Stamp = reading.Stamp.add(time.Duration(random.IntN(40)) * time.Second)
			case 2, 3, 4, 5:
				reading.Stamp = reading.Stamp.add(time.Duration(random.IntN(7)-3) * time.Second)
			case 6, 7, 8:
				reading.Number = random.Float64()
			}
			at := second + random.IntN(maxDelay)
			s.readings[at] = slices.Insert(s.readings[at], random.IntN(len(s.readings[at])+1), reading)
		}
	}
}

const scenarioEnd = scenarioLength + 300

func (s *scenario) runMachine(t *testing.T, buffer int) *rig {
	config := s.config
	config.Buffer = buffer
	r := newRig(config, s.rooms...)
	var added uint64
	var excused []Reading
	for second := range scenarioEnd {
		if len(s.readings[second])+len(s.excuses[second]) == 0 && !s.restarts[second] {
			continue // The machine has to ask for any wake-up that it needs.
		}
		r.runTo(time.Duration(second) * time.Second)
		fresh := len(excused)
		if s.restarts[second] {
			r.restart(0)
			fresh = 0
		}
		excused = append(excused, s.excuses[second]...)
		for _, e := range excused[fresh:] {
			r.Excuse(e.Room, e.Quantity, e.Stamp)
		}
		for _, reading := range s.readings[second] {
			r.Add(r.now, reading)
			added++
		}
		r.drain()

		r.checkInvariants(t, added)
		if _, canEvict := r.buffer.evictable.top(); canEvict && r.buffer.inMemory > buffer {
			t.Fatalf("second %d: %d readings in a buffer of %d", second, r.buffer.inMemory, buffer)
		}
	}
	r.runTo(scenarioEnd * time.Second)
	if inMemory, onDisk := r.Waiting(); inMemory+onDisk+len(r.tempStore.waiting) > 0 {
		t.Fatalf("left over: %d in memory, %d on disk, which holds %v", inMemory, onDisk, r.tempStore.waiting)
	}
	return r
}

// checkInvariants holds that each reading waits or is counted once, and that
// nothing has gone out before its slot.
func (r *rig) checkInvariants(t *testing.T, added uint64) {
	t.Helper()
	c := r.counters()
	inMemory, onDisk := r.Waiting()
	if counted := c.Used + c.Duplicate + c.Surplus + c.TooLate + c.Future + c.Invalid + c.Undated; counted+uint64(inMemory+onDisk) != added {
		t.Fatalf("at %v: %d readings in, but %+v and %d waiting", r.now.Uptime, added, c, inMemory+onDisk)
	}
	if len(r.early) > 0 {
		t.Fatalf("%s went out before its slot", told(r.early))
	}
}

func (s *scenario) runNaive(room Room) *naiveRoom {
	n := newNaiveRoom(s.config, room)
	for second := range scenarioEnd {
		now := time.Duration(second) * time.Second
		if s.restarts[second] {
			n.resumed = now
		}
		for _, e := range s.excuses[second] {
			if e.Room == room.ID {
				n.excused[e.Quantity] = e.Stamp
			}
		}
		for _, reading := range s.readings[second] {
			if reading.Room == room.ID {
				n.add(now, reading.Value)
			}
		}
		n.tick(now)
	}
	return n
}

func TestAgreesWithNaiveModel(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newScenario(seed)
			r := s.runMachine(t, s.config.Buffer)
			if roomy := s.runMachine(t, math.MaxInt); !reflect.DeepEqual(r.out, roomy.out) {
				t.Errorf("the output depends on the buffer:\n%s\n%s", told(r.out), told(roomy.out))
			}
			for _, room := range s.rooms {
				compare(t, r, s.runNaive(room))
			}
		})
	}
}

func compare(t *testing.T, r *rig, naive *naiveRoom) {
	var got []released
	for _, tx := range r.out {
		if tx.Room != naive.ID {
			continue
		}
		if tx.Wait > naive.Timeout {
			t.Errorf("%s waited %v, past the timeout of %v", told([]released{tx}), tx.Wait, naive.Timeout)
		}
		tx.Passed, tx.AfterGap = 0, false // The naive model has no temp store to tell.
		got = append(got, tx)
	}
	for i := range max(len(got), len(naive.out)) {
		if i >= min(len(got), len(naive.out)) || !reflect.DeepEqual(got[i], naive.out[i]) {
			t.Fatalf("%+v differs at %d:\n got %s\nwant %s", naive.Room, i, told(got[i:]), told(naive.out[i:]))
		}
	}
	oneRoom := *r
	oneRoom.layout = []Room{naive.Room}
	if got := oneRoom.counters(); got != naive.counters {
		t.Errorf("%s: counters %+v, want %+v", naive.ID, got, naive.counters)
	}
}
