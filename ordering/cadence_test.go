package ordering

import (
	"math/rand/v2"
	"testing"
	"time"
)

const usualInterval = 5 * time.Minute

// reportAt plays one sensor that learns, with a restart halfway, and lets it die.
func reportAt(times []time.Duration) *rig {
	config := storyConfig
	config.ReviseFor = 24 * time.Hour
	r := newRig(config, Room{"lab", usualInterval, usualInterval, []Sensor{{Quantity: "a", Learns: true}}})
	for i, at := range times {
		r.runTo(at)
		if i == len(times)/2 {
			r.drain()
			r.restart(0)
		}
		r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: "a", Stamp: r.now.Wall, Number: float64(i)}})
	}
	r.runTo(r.now.Uptime + 48*time.Hour)
	return r
}

func TestEverySlotIsOnTimeAfterTheThirdReport(t *testing.T) {
	even := func(every time.Duration) func(*rand.Rand) time.Duration {
		return func(random *rand.Rand) time.Duration {
			return every + time.Duration(random.IntN(2000)-1000)*time.Millisecond
		}
	}
	for name, tc := range map[string]struct {
		gap func(*rand.Rand) time.Duration
		// wait is the most that a slot may go after its time, and stands the longest that the last value may.
		wait, stands time.Duration
	}{
		"at the interval":   {even(usualInterval), usualInterval / 2, usualInterval},
		"a little slower":   {even(6 * time.Minute), usualInterval / 2, usualInterval},
		"every minute":      {even(time.Minute), usualInterval / 2, usualInterval},
		"every ten minutes": {even(10 * time.Minute), 0, 23 * time.Minute},
		"every two hours":   {even(2 * time.Hour), 0, 5 * time.Hour},
		"on change, or hourly": {func(random *rand.Rand) time.Duration {
			return min(10*time.Second<<random.IntN(10)+time.Duration(random.IntN(60))*time.Second, time.Hour)
		}, 0, 3 * time.Hour},
	} {
		failed := 0
		for seed := range uint64(100) {
			random := rand.New(rand.NewPCG(seed, 4))
			times := []time.Duration{time.Duration(random.IntN(300)) * time.Second}
			for times[len(times)-1] < 24*time.Hour {
				times = append(times, times[len(times)-1]+tc.gap(random))
			}
			r, last := reportAt(times), times[len(times)-1]
			r.checkInvariants(t, uint64(len(times)))
			for slot := times[2].Truncate(usualInterval) + usualInterval; slot < last; slot += usualInterval {
				if tx, ok := r.tempStore.sent[slotKey{"lab", origin.add(slot)}]; !ok || tx.Late || tx.Passed-slot > tc.wait {
					failed++
					t.Logf("%s, seed %d: slot %v went at %v; reports at %v", name, seed, slot, tx.Passed, times[:8])
					break
				}
			}
			if stood := r.State("lab").Last.sub(origin) - last; stood > tc.stands {
				t.Errorf("%s, seed %d: the last value stood for %v", name, seed, stood)
			}
		}
		// Two gaps that are equal by chance cannot be told from a cadence.
		if allowed := map[bool]int{true: 5}[name == "on change, or hourly"]; failed > allowed {
			t.Errorf("%s: %d of 100 sensors had a slot that was late or missing", name, failed)
		}
	}
}

func TestASensorThatIsLateOrLosesReadingsIsStillAwaited(t *testing.T) {
	r := newRig(storyConfig, Room{"lab", 10 * time.Second, 25 * time.Second, []Sensor{{Quantity: "a", Learns: true}, {Quantity: "b"}}})
	play(t, r, "a0@0 b0@0 a10@10 b10@10 a20@20 b20@20 b30@30 b40@40 a40@41 a30@45 b50@50 a60@60 b60@60")
	if got, want := told(r.out), "0:a0,b0@0 10:a10,b10@10 20:a20,b20@20 30:a30,b30@45 40:a40,b40@45 50:b50@75 60:a60,b60@75"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCadenceFollowsASensorThatChangesIt(t *testing.T) {
	var times []time.Duration
	for at := time.Duration(0); at < 12*time.Hour; at += map[bool]time.Duration{true: 20 * time.Minute, false: usualInterval}[at < 2*time.Hour] {
		times = append(times, at)
	}
	if hold, known := reportAt(times).Hold("lab", "a"); hold != 0 || !known {
		t.Errorf("after ten hours at the interval, its hold is %v, %t", hold, known)
	}
}
