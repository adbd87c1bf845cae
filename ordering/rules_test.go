package ordering

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var storyConfig = Config{Buffer: 100, ReviseFor: 300 * time.Second, SilentAfter: 3, MaxAhead: 60 * time.Second, MaxAge: time.Hour}

// storyRoom has 10 s slots and a 25 s timeout. Sensor h holds for 30 s.
func storyRoom(sensors string) Room {
	room := Room{ID: "lab", Interval: 10 * time.Second, Timeout: 25 * time.Second}
	for _, name := range sensors {
		s := Sensor{Quantity: Quantity(name)}
		if name == 'h' {
			s.Hold = 30 * time.Second
		}
		room.Sensors = append(room.Sensors, s)
	}
	return room
}

// play acts out a story. "a10@12" is a reading of sensor a, measured at second
// 10, that arrives at uptime 12; "=7" gives it a number. "!a10@12" excuses a
// up to slot 10, "down600@12" restarts after 600 s, "sync600@12" steps the
// clock by 600 s, trusts it and re-stamps. The gateway stamps for p and h,
// and u has no stamps. "~" marks what has waited, "^" what is sent again, and
// "end@12" ends u's backlog.
func play(t *testing.T, r *rig, story string) {
	t.Helper()
	seconds := func(text string) time.Duration {
		d, err := time.ParseDuration(text + "s")
		if err != nil {
			t.Fatal(err)
		}
		return d
	}
	for event := range strings.FieldsSeq(story) {
		what, when, _ := strings.Cut(event, "@")
		r.runTo(seconds(when))
		what, waited := strings.CutPrefix(what, "~")
		what, resent := strings.CutPrefix(what, "^")
		if what == "end" {
			r.CaughtUp(r.now, "lab", "u")
		} else if down, ok := strings.CutPrefix(what, "down"); ok {
			r.drain()
			r.restart(seconds(down))
		} else if step, ok := strings.CutPrefix(what, "sync"); ok {
			r.drain()
			r.now.Wall, r.now.Trusted = r.now.Wall.add(seconds(step)), true
			r.Restamp(r.now, func(s Stamp) (Stamp, bool) { return s.add(seconds(step)), true })
		} else if what[0] == '!' {
			r.Excuse("lab", Quantity(what[1:2]), origin.add(seconds(what[2:])))
		} else {
			stamp, digits, _ := strings.Cut(what[1:], "=")
			number, _ := strconv.ParseFloat(digits, 64)
			value := Value{Quantity: Quantity(what[:1]), Stamp: origin.add(seconds(stamp)), Number: number}
			reading := Reading{Room: "lab", Value: value, StampedBy: DeviceID(what[:1]), Unstamped: what[0] == 'u', Waited: waited, Resent: resent}
			if what[0] == 'p' || what[0] == 'h' || reading.Unstamped {
				reading.StampedBy, reading.Unsynced = "", !r.now.Trusted
			}
			r.Add(r.now, reading)
		}
	}
	r.runTo(r.now.Uptime + time.Hour)
}

// told is the output as a story. "10:a10,(h0)@12" is slot 10 released at 12,
// with a's value from second 10 and h's standing one.
func told(out []released) string {
	var words []string
	for _, tx := range out {
		var values []string
		for _, v := range tx.Values {
			format := "%s%g"
			if v.Held {
				format = "(%s%g)"
			}
			if v.Unsynced {
				format += "?"
			}
			values = append(values, fmt.Sprintf(format, v.Quantity, v.Stamp.sub(origin).Seconds()))
		}
		mark := strings.Repeat("'", tx.Rev)
		if tx.Late {
			mark += "late"
		}
		words = append(words, fmt.Sprintf("%g%s:%s@%g", tx.Slot.sub(origin).Seconds(), mark, strings.Join(values, ","), tx.at.Seconds()))
	}
	return strings.Join(words, " ")
}

type story struct {
	name, sensors, events, want string
	counters                    Counters
}

func (s story) check(t *testing.T, trusted bool) {
	t.Run(s.name, func(t *testing.T) {
		for _, size := range []int{1, 100} {
			config := storyConfig
			config.Buffer = size
			r := newRig(config, storyRoom(s.sensors))
			r.now.Trusted = trusted
			play(t, r, s.events)
			if got := told(r.out); got != s.want {
				t.Errorf("buffer %d: %s\n got %s\nwant %s", size, s.events, got, s.want)
			}
			if len(r.early) > 0 {
				t.Errorf("buffer %d: %s went out early", size, told(r.early))
			}
			if got := r.counters(); got != s.counters {
				t.Errorf("buffer %d: counters %+v, want %+v", size, got, s.counters)
			}
		}
	})
}

func TestRules(t *testing.T) {
	for _, s := range []story{
		{"the nearest slot, halfway to the later", "a", "a4@4 a5@5 a24@24", "0:a4@4 10:a5@10 20:a24@24", Counters{Used: 3}},
		{"the nearest reading by release", "ab", "a6@6 a9@9 a13@13 b10@14 a10@15", "10:a9,b10@14", Counters{Used: 2, Surplus: 3}},
		{"a whole slot waits for its time", "ab", "a10@1 b10@2", "10:a10,b10@10", Counters{Used: 2}},
		{"a whole slot waits for the one before", "ab", "a0@0 a10@10 b10@11 b0@12", "0:a0,b0@12 10:a10,b10@12", Counters{Used: 4}},
		{"an empty slot blocks", "a", "a0@0 a20@20 a10@23", "0:a0@0 10:a10@23 20:a20@23", Counters{Used: 3}},
		{"an empty slot produces nothing", "a", "a0@0 a20@20", "0:a0@0 20:a20@45", Counters{Used: 2}},
		{"the first slot has none before it", "a", "a500@500", "500:a500@500", Counters{Used: 1}},
		{"a failed poll is not awaited", "ab", "a0@0 !b0@1", "0:a0@1", Counters{Used: 1}},
		{"nor are the slots while the gateway was off", "a", "a0@0 down600@1 !a600@1 a610@10", "0:a0@0 610:a610@10", Counters{Used: 2}},
		{"the timeout counts from arrival", "ab", "a0@7", "0:a0@32", Counters{Used: 1}},
		{"or from the slot if that is later", "ab", "a30@0", "30:a30@55", Counters{Used: 1}},
		{"a timeout takes earlier slots along", "ab", "a20@20 a10@30 a0@40", "0:a0@45 10:a10@45 20:a20@45", Counters{Used: 3}},
		{"a reading at the deadline is in time", "ab", "a0@0 b0@25", "0:a0,b0@25", Counters{Used: 2}},
		{"downtime counts against no timeout", "ab", "a0@0 down3000@5 b0@24", "0:a0,b0@24", Counters{Used: 2}},
		{"a filled hole is a revision", "abc", "a0@0 b0@30 c0@31", "0:a0@25 0':a0,b0@30 0'':a0,b0,c0@31", Counters{Used: 3}},
		{"one instant makes one revision", "abc", "a0@0 b2@30 c0@30 b1@30", "0:a0@25 0':a0,b1,c0@30", Counters{Used: 3, Surplus: 1}},
		{"a slot that produced nothing comes late", "ab", "a10@10 b10@10 a0@11 b0@12", "10:a10,b10@10 0late:a0@11 0':a0,b0@12", Counters{Used: 4}},
		{"revise_for counts from the release", "abc", "a0@100 b0@425 c0@426", "0:a0@125 0':a0,b0@425", Counters{Used: 2, TooLate: 1}},
		{"also for an empty slot", "a", "a0@0 a30@30 a10@355 a20@356", "0:a0@0 30:a30@55 10late:a10@355", Counters{Used: 3, TooLate: 1}},
		{"a revision survives a restart", "ab", "a0@0 down60@30 b0@31", "0:a0@25 0':a0,b0@31", Counters{Used: 2}},
		{
			"silent after three, until it speaks", "ab", "a0@0 a10@10 a20@20 a30@30 a50@50 a40@50 b50@52 a60@60 b60@64",
			"0:a0@25 10:a10@35 20:a20@45 30:a30@45 40:a40@50 50:a50@50 50':a50,b50@52 60:a60,b60@64", Counters{Used: 9},
		},
		{
			"a slow sensor is not silent", "ab", "a0@0 a10@10 a20@20 a30@30 b0@40",
			"0:a0@25 10:a10@35 0':a0,b0@40 20:a20@45 30:a30@55", Counters{Used: 5},
		},
		{"a value stands for its hold", "h", "h0@0", "0:h0@0 10:(h0)@10 20:(h0)@20 30:(h0)@30", Counters{Used: 1}},
		{"a holding sensor is never awaited", "ah", "a0@0 a10@10", "0:a0@0 10:a10@10", Counters{Used: 2}},
		{
			"a newer value takes over from the next slot", "h", "h0@0 h11@11 h12@12",
			"0:h0@0 10:(h0)@10 20:(h12)@20 30:(h12)@30 40:(h12)@40", Counters{Used: 2, Surplus: 1},
		},
		{
			"a standing value waits no longer than others", "ah", "a0@0 h0@0",
			"0:a0,h0@0 10:(h0)@35 20:(h0)@45 30:(h0)@55", Counters{Used: 2},
		},
		{"the nearest has the slot, and the newest stands", "ah", "h0@0 h3@3 h2@4 a0@5 a10@10", "0:a0,h0@5 10:a10,(h3)@10 20:(h3)@45 30:(h3)@55", Counters{Used: 4, Surplus: 1}},
		{
			"after a restart, standing values wait for the backlog", "h", "h0@0 down30@1 h10@2 h20@2",
			"0:h0@0 10:h10@2 20:h20@2 30:(h20)@27 40:(h20)@27 50:(h20)@27", Counters{Used: 3},
		},
		{
			"a backlog of values revises those that stood", "h", "h0@0 h10@25 h20@25",
			"0:h0@0 10:(h0)@10 20:(h0)@20 10':h10@25 20':h20@25 30:(h20)@30 40:(h20)@40 50:(h20)@50", Counters{Used: 3},
		},
		{"downtime makes no polled sensor silent", "ab", "a0@0 b0@0 down600@1 !a600@1 !b600@1 b600@2 b610@10 a610@11", "0:a0,b0@0 600:b600@2 610:a610,b610@11", Counters{Used: 5}},
		{"duplicate and surplus", "ab", "a0=1@0 a0=1@1 a0=2@2 b0@3 a0=1@4 a1=1@5", "0:a0,b0@3", Counters{Used: 2, Duplicate: 2, Surplus: 2}},
		{"future and invalid", "a", "a61@0 a0=NaN@0 a0=Inf@0 a-3601@0 a0@0", "0:a0@0", Counters{Used: 1, Future: 1, Invalid: 3}},
		{"a trusted clock is moved by no stamps", "ab", "a9000@0 b9000@0", "", Counters{Future: 2}},
	} {
		s.check(t, true)
	}
}

func TestClockThatRunsBehind(t *testing.T) {
	for _, s := range []story{
		{"two sensors agree", "ab", "a9000@0 b9000@1 a9010@10 b9010@11", "9000:a9000,b9000@1 9010:a9010,b9010@11", Counters{Used: 4}},
		{"one sensor moves nothing", "ab", "a9000@0 b0@0 a9010@10 b10@10", "0:b0@25 10:b10@35", Counters{Used: 2, Future: 2}},
		{"nor do two that disagree", "ab", "a9000@0 b19000@0", "", Counters{Future: 2}},
		{"nor two against three", "abcde", "a0@0 b0@0 c0@0 d9000@0 e9000@0", "0:a0,b0,c0@25", Counters{Used: 3, Future: 2}},
		{"nor two against two that are slow", "abcd", "a-900@0 b-900@0 c9000@1 d9000@1", "-900:a-900,b-900@25", Counters{Used: 2, Future: 2}},
		{"nor two that speak first", "abcde", "d9000@0 e9000@0 a0@3 b0@4 c0@5", "0:a0,b0,c0@28", Counters{Used: 3, Future: 2}},
		{"nor two against three, by an hour", "abcde", "a0@0 b0@0 c0@0 d3600@0 e3600@0", "0:a0,b0,c0@25", Counters{Used: 3, Future: 2}},
		{"nor all, by a year", "ab", "a31536000@0 b31536000@0", "", Counters{Future: 2}},
		{"nor all, slightly", "ab", "a30@0 b30@0", "30:a30,b30@30", Counters{Used: 2}},
		{"sensors that stay silent hold it up for a timeout", "abcde", "a9000@0 b9000@1", "9000:a9000,b9000@50", Counters{Used: 2}},
		{"and so do stamps that waited", "abcde", "~a0@0 ~b0@0 ~c0@0 d9000@1 e9000@1", "0:a0,b0,c0@25 9000:d9000,e9000@51", Counters{Used: 5}},
		{"for good, against others that waited", "abcde", "~a0@0 ~b0@0 ~c0@0 ~d9000@1 ~e9000@1", "0:a0,b0,c0@25", Counters{Used: 3, Future: 2}},
		{"a clock that was never set has no vote", "abcd", "a-9000@0 b-9000@0 c9000@1 d9000@1", "9000:c9000,d9000@26", Counters{Used: 2, Invalid: 2}},
		{
			"it moves back when they stop agreeing", "ab", "a9000@0 b9000@0 a10@10 b10@10 a20@20 b20@20",
			"9000:a9000,b9000@0 10:a10,b10@10 20:a20,b20@20", Counters{Used: 6},
		},
		{
			"but not for a delayed reading", "ab", "a9000@0 b9000@0 a8000@5 a9010@10 b9010@10",
			"9000:a9000,b9000@0 8000late:a8000@5 9010:a9010,b9010@10", Counters{Used: 5},
		},
		{
			"a slot that stamps had sent early is revised in its time", "ab", "a100=1@0 b100=1@0 a10@10 a100=2@100 b100=2@100",
			"100:a100,b100@0 10:a10@35 100':a100,b100@125", Counters{Used: 5},
		},
		{"their time makes no reading too old", "abc", "a9000@0 b9000@0 c9000@0 ~c-10@1", "9000:a9000,b9000,c9000@0 -10late:c-10@1", Counters{Used: 4}},
		{"what waits outlasts a restart's lag", "ab", "a9000@0 b9000@0 a9010@10 down0@30 b9030@30 a9040@40", "9000:a9000,b9000@0 9010:a9010@65 9030:b9030@65 9040:a9040@65", Counters{Used: 5}},
		{"a backlog carries the time forward", "ab", "a300@0 b600@0 a900@0 b1200@0 a1200@0", "300:a300@25 600:b600@25 900:a900@25 1200:a1200,b1200@25", Counters{Used: 5}},
		{"the clock is set in time", "a", "a8990@0 a9000@0 sync9000@5", "8990:a8990@5 9000:a9000@5", Counters{Used: 2}},
		{"the clock was right after all", "a", "a9000@0 sync0@5", "", Counters{Future: 1}},
		{"what waits is re-stamped", "ap", "p0@0 sync9000@5 a9000@6", "9000:a9000,p9000@6", Counters{Used: 2}},
		{"also backwards", "ap", "p0@0 sync-9000@5", "-9000:p-9000@25", Counters{Used: 1}},
		{"and what stands", "h", "h0@0 sync20@5", "0:h0?@0 20:h20@5 30:(h20)@10 40:(h20)@20 50:(h20)@30", Counters{Used: 2}},
		{
			"a sound stamp replaces an unsynced one", "p", "p0@0 p10@10 sync-100@11 p-80@20 !p-10@100 p0@100 p10@110 p20@120",
			"0:p0?@0 10:p10?@10 -80:p-80@45 0':p0@100 10':p10@110 20:p20@120", Counters{Used: 6},
		},
		{"even past revise_for", "p", "p0@0 sync-1000@1 p0@1000", "0:p0?@0 0':p0@1025", Counters{Used: 2}},
		{"a parked reading survives a restart", "ab", "a9000@0 down0@1 b9000@2 a9010@10", "9000:a9000,b9000@10 9010:a9010@37", Counters{Used: 3}},
	} {
		s.check(t, false)
	}
}

func TestClockThatIsSet(t *testing.T) {
	for _, s := range []story{
		{"forward", "p", "p0@0 sync9000@5 !p9000@5 p9010@10", "0:p0@0 9010:p9010@10", Counters{Used: 2}},
		{"far back", "p", "p0@0 sync-9000@1 p-9000@1 p-8990@10", "0:p0@0 -9000:p-9000@1 -8990:p-8990@10", Counters{Used: 3}},
		{"a little back", "p", "p0@0 p10@10 sync-15@11 p0@15 p10=1@25 p20@35", "0:p0@0 10:p10@10 20:p20@40", Counters{Used: 3, Duplicate: 1, Surplus: 1}},
		{
			"back under a slot that waits", "aph", "a0@0 sync-9000@1 a-9000@2 p-9000@2 h-9000@2 a-8990@10 p-8990@10 a-8980@20 p-8980@20 a-8970@30 p-8970@30",
			"-9000:a-9000,h-9000,p-9000@2 -8990:a-8990,(h-9000),p-8990@10 -8980:a-8980,(h-9000),p-8980@20 -8970:a-8970,(h-9000),p-8970@30", Counters{Used: 9, Future: 1},
		},
		{
			"back over slots that have been sent", "ph", "p0@0 sync-100@1 p-10@90 h-10@90 p0=1@100 p10@110",
			"0:p0@0 -10:h-10,p-10@115 10:(h-10),p10@115 20:(h-10)@145", Counters{Used: 4, Surplus: 1},
		},
	} {
		s.check(t, true)
	}
}

func TestReadingsWithoutStamps(t *testing.T) {
	for _, s := range []story{
		{"of a backlog, the newest is used", "u", "~u0@0 ~u1@1 ~u2@2 ~u3@3 ~u4@4 end@4", "0:u4@4", Counters{Used: 1, Undated: 4}},
		{"however slowly it comes", "u", "~u0@0 ~u50@50 ~u100@100 end@101", "100:u100@101", Counters{Used: 1, Undated: 2}},
		{"it keeps its time of arrival over a restart", "u", "~u0@0 ~u1@1 down600@2 end@3", "0:u1@3", Counters{Used: 1, Undated: 1}},
		{"a live one is newer still", "u", "~u0@0 u10@10 end@11", "10:u10@10", Counters{Used: 1, Undated: 1}},
		{"one that was used is not dated again", "u", "u0=7@0 down600@1 ~^u600=7@1 end@2", "0:u0@0", Counters{Used: 1, Duplicate: 1}},
		{"nor those before it", "u", "u0=6@0 u1=7@1 down600@1 ~^u600=6@1 ~^u600=7@1 end@2", "0:u0@0", Counters{Used: 1, Surplus: 1, Duplicate: 1, Undated: 1}},
		{"one that a crash had lost is used", "u", "u0=7@0 down9@1 ~^u10=8@1 end@2", "0:u0@0 10:u10@2", Counters{Used: 2}},
		{"but not behind live ones", "u", "u0=7@0 ^u10=8@10", "0:u0@0", Counters{Used: 1, Undated: 1}},
	} {
		s.check(t, true)
	}
}

func TestFarFutureIsCountedAtOnce(t *testing.T) {
	r := newRig(storyConfig, storyRoom("a"))
	reading := Reading{Room: "lab", Value: Value{Quantity: "a", Stamp: StampOf(time.Unix(math.MaxUint32, 0))}, StampedBy: "a"}
	r.now.Trusted = false
	if got := r.Add(r.now, reading); got != Future || r.NotBefore(r.now, reading.Stamp) {
		t.Errorf("verdict %d, and the time is %v", got, r.Time(r.now).Time())
	}
	r.now.Wall, reading.Stamp = 0, origin
	if got := r.Add(r.now, reading); got != Parked {
		t.Errorf("under a clock that was never set: verdict %d", got)
	}
}

func TestStateFromALeapIsPutRight(t *testing.T) {
	r, leapt := newRig(storyConfig, storyRoom("ah")), origin.add(80*year)
	r.tempStore.Put("lab", Waiting{Slot: leapt.add(10 * time.Second), Values: []Value{{Quantity: "a", Stamp: leapt.add(10 * time.Second)}}})
	r.saved["lab"] = RoomState{Started: true, Last: leapt, Highest: leapt, Sensors: []SensorState{
		{Quantity: "h", Standing: &Kept{Value: Value{Quantity: "h", Stamp: leapt}, Counted: true}},
	}}
	r.now.Trusted = false
	r.start()
	r.drain()
	if r.State("lab").Last > origin {
		t.Error("the room's last slot is still in the future")
	}
	play(t, r, "a0@1 a10@10")
	if got, want := told(r.out), "0:a0@1 10:a10@10"; got != want || r.counters() != (Counters{Used: 2, Future: 1}) {
		t.Errorf("got %s and %+v, want %s", got, r.counters(), want)
	}
}

func TestVotesLapse(t *testing.T) {
	r := newRig(storyConfig, storyRoom("abc"))
	r.now.Trusted = false
	say := func(device DeviceID, ahead time.Duration) (lead time.Duration) {
		r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: Quantity(device), Stamp: r.now.Wall.add(ahead)}, StampedBy: device})
		return r.Time(r.now).sub(r.now.Wall)
	}
	const day = 24 * time.Hour
	say("a", day)
	say("b", day)
	r.runTo(day)
	if say("c", 0) != day {
		t.Error("the time went back over a silence of all")
	}
	for say("c", 0) != 0 {
		r.runTo(r.now.Uptime + time.Minute)
		if r.now.Uptime > day+voteLife {
			t.Fatal("two that are no longer heard still outvote one that is")
		}
	}
}

func TestShorterIntervalMovesWhatWaits(t *testing.T) {
	r := newRig(storyConfig, storyRoom("a"))
	r.layout[0].Interval = time.Hour
	r.start()
	r.runTo(2000 * time.Second)
	r.layout[0].Interval = 10 * time.Second
	play(t, r, "a2000@2000 down0@2001 a2010@2010")
	if got, want := told(r.out), "2000:a2000@2001 2010:a2010@2010"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTimeDoesNotRunBackOverARestart(t *testing.T) {
	r := newRig(storyConfig, storyRoom("p"))
	r.now.Trusted = false
	r.NotBefore(r.now, origin.add(time.Hour))
	r.runTo(time.Minute)
	if got := r.Time(r.now).sub(origin); got != 61*time.Minute {
		t.Errorf("it is %v, want 1h1m", got)
	}
	r.now.Wall = origin.add(10 * time.Minute)
	if got := r.Time(r.now).sub(origin); got != 10*time.Minute {
		t.Errorf("after someone has set the clock it is %v, want 10m", got)
	}
}

func TestFloodsAreBounded(t *testing.T) {
	config := storyConfig
	config.MaxWaiting, config.LateBurst = 20, 5
	hall := storyRoom("ab")
	hall.ID = "hall"
	r := newRig(config, storyRoom("ab"), hall)
	add := func(room RoomID, q Quantity, slot int) Verdict {
		defer r.drain()
		return r.Add(r.now, Reading{Room: room, Value: Value{Quantity: q, Stamp: origin.add(time.Duration(slot) * 10 * time.Second)}})
	}
	add("hall", "a", -1)
	for slot := range 100 {
		add("lab", "a", 2*slot-300)
		if inMemory, onDisk := r.Waiting(); inMemory+onDisk > config.MaxWaiting {
			t.Fatalf("%d readings wait", inMemory+onDisk)
		}
	}
	if slices.ContainsFunc(r.out, func(tx released) bool { return tx.Room == "hall" }) {
		t.Error("another room was hurried")
	}
	for i, want := range []Verdict{Accepted, Accepted, Accepted, Accepted, Accepted, TooLate} {
		if got := add("lab", "b", i-300); got != want {
			t.Errorf("late reading %d: verdict %d, want %d", i, got, want)
		}
	}
	r.runTo(5 * time.Second)
	if add("lab", "b", -290) != Accepted || add("lab", "b", -289) != TooLate {
		t.Error("half an interval earns one late reading")
	}
}

func TestStampsOutOfRange(t *testing.T) {
	r := newRig(Config{Buffer: 1, SilentAfter: 1, MaxAhead: math.MaxInt64}, storyRoom("a"))
	for year, want := range map[int]Verdict{1: Invalid, 1969: Invalid, 2262: Future, 9999: Future} {
		stamp := StampOf(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
		if got := r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: "a", Stamp: stamp}}); got != want {
			t.Errorf("year %d: verdict %d, want %d", year, got, want)
		}
	}
}

func TestChangedRoomKeepsWhatWaits(t *testing.T) {
	r := newRig(storyConfig, storyRoom("abc"))
	r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: "a", Stamp: origin.add(10 * time.Second)}})
	r.layout[0].Interval, r.layout[0].Sensors = time.Minute, storyRoom("b").Sensors
	play(t, r, "down0@0 b60@60")
	if got, want := told(r.out), "0:a10@25 60:b60@60"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFullBufferEvictsWhatHasMostTimeLeft(t *testing.T) {
	config := storyConfig
	config.Buffer = 2
	r := newRig(config, storyRoom("ab"))
	r.runTo(40 * time.Second)
	add := func(q Quantity, second int, wantStored ...time.Duration) {
		t.Helper()
		r.Add(r.now, Reading{Room: "lab", Value: Value{Quantity: q, Stamp: origin.add(time.Duration(second) * time.Second)}})
		r.runTo(r.now.Uptime + time.Second)
		var stored []time.Duration
		for key := range r.tempStore.waiting {
			if room := r.rooms["lab"]; room.due.Slot != key.slot && room.buffered[key.slot] == nil {
				stored = append(stored, key.slot.sub(origin)/time.Second)
			}
		}
		slices.Sort(stored)
		if !slices.Equal(stored, wantStored) {
			t.Fatalf("after %s%d the temp store has %d, want %d", q, second, stored, wantStored)
		}
	}
	add("a", 30)
	add("a", 10)
	add("a", 20, 20)    // It came last, so it has more time left than 30.
	add("a", 0, 10, 20) // It came last too, but is due.
	add("b", 0, 20, 30) // 10 is due now, and swaps back.
}

// The method was first published with a wait for each late reading in turn,
// which ends these runs 19.61, 9.17 and 2.53 s late.
func TestDelaysDoNotAddUp(t *testing.T) {
	const readings, spacing, timeout = 100, 100 * time.Millisecond, 600 * time.Millisecond
	type arrival struct {
		Value
		at time.Duration
	}
	for _, delayed := range []int{63, 27, 7} {
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 0))
			var arrivals []arrival
			for _, q := range []Quantity{"a", "b"} {
				for rank, i := range random.Perm(readings) {
					at := time.Duration(i) * spacing
					a := arrival{Value{Quantity: q, Stamp: origin.add(at)}, at}
					if rank < delayed {
						a.at += time.Duration(1+random.IntN(540)) * time.Millisecond
					}
					arrivals = append(arrivals, a)
				}
			}
			slices.SortFunc(arrivals, func(a, b arrival) int { return int((a.at - b.at) / time.Millisecond) })

			r := newRig(storyConfig, Room{"lab", spacing, timeout, storyRoom("ab").Sensors})
			for _, a := range arrivals {
				r.runTo(a.at)
				r.Add(r.now, Reading{Room: "lab", Value: a.Value})
			}
			r.runTo(time.Minute)

			whole := map[Stamp]bool{}
			for _, tx := range r.out {
				// Only slots ahead of the very first release can miss their turn.
				if (tx.Late || tx.Rev > 0) && tx.Slot > r.out[0].Slot {
					t.Errorf("%d delayed, seed %d: %s is out of order", delayed, seed, told([]released{tx}))
				}
				whole[tx.Slot] = len(tx.Values) == 2
			}
			for i := range readings {
				if !whole[origin.add(time.Duration(i)*spacing)] {
					t.Errorf("%d delayed, seed %d: slot %d did not join", delayed, seed, i)
				}
			}
			if late := r.out[len(r.out)-1].at - (readings-1)*spacing; late > timeout {
				t.Errorf("%d delayed, seed %d: the run ended %v late", delayed, seed, late)
			}
		}
	}
}
