package main

import (
	"math/rand/v2"
	"slices"
	"time"
)

// building is the job that the subjects are compared on.
var building = job{rooms: 250, slots: 60, interval: time.Second}

// outcome is one run of a job.
type outcome struct {
	usage
	readings int
	took     time.Duration
	// latencies is set for a job that was sent in real time.
	latencies []time.Duration
}

func (o outcome) rate() float64      { return float64(o.readings) / o.took.Seconds() }
func (o outcome) cpuShare() float64  { return o.cpu.Seconds() / float64(o.readings) * 100_000 }
func (o outcome) memory() float64    { return float64(o.peakRSS) / mebibyte }
func (o outcome) bytesEach() float64 { return float64(o.written) / float64(o.readings) }
func (o outcome) p50() float64       { return milliseconds(o.latencies[len(o.latencies)/2]) }
func (o outcome) p99() float64       { return milliseconds(o.latencies[len(o.latencies)*99/100]) }

// run has send publish a job, and ends when all of it has arrived.
func (s stage) run(j job, send func(*tally) error) (o outcome, err error) {
	t, err := s.tally(j)
	if err != nil {
		return o, err
	}
	o.readings = j.readings()
	o.usage, err = s.process.measure(func() error {
		began := time.Now()
		if err := send(t); err != nil {
			return err
		}
		ended, err := t.awaitAll(s.rig)
		o.took = ended.Sub(began)
		return err
	})
	o.latencies = t.latencies()
	return o, err
}

// backlog sends a job of the past at once.
func (r *rig) backlog(s subject, j job, window int) (outcome, error) {
	st, err := r.stage(s, j, window)
	if err != nil {
		return outcome{}, err
	}
	j = j.past()
	return st.run(j, func(*tally) error { return j.publishAll(st.sensors) })
}

// steady spreads each slot's readings evenly over its interval, stamped with
// its time. The sensors take their turns in the given order.
func (r *rig) steady(s subject, j job, order []int) (outcome, error) {
	st, err := r.stage(s, j, wideWindow)
	if err != nil {
		return outcome{}, err
	}
	j = j.coming()
	return st.run(j, func(t *tally) error {
		for slot := range j.slots {
			for turn, sensor := range order {
				next := j.reading(slot*j.sensors() + sensor)
				due := j.time(slot).Add(j.interval * time.Duration(turn) / time.Duration(len(order)))
				if err := st.sendAt(due, next, j.time(slot), t); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s stage) sendAt(due time.Time, r reading, stamp time.Time, t *tally) error {
	if err := s.sleepUntil(due); err != nil {
		return err
	}
	s.sensors.publish(r.topic(), r.payload(stamp))
	t.send(r, time.Now())
	return s.sensors.flush()
}

// figure is what to compare, with its target as a ratio to Telegraf.
type figure struct {
	name   string
	of     func(outcome) float64
	wanted target
}

func compare(r *rig, title string, run func(*rig, subject) (outcome, error), figures ...figure) error {
	all := subjects()
	outcomes, err := inTurns(r, r.runs, all, run)
	if err != nil {
		return err
	}
	t, heads := newTable(title), []string{""}
	for _, s := range all {
		heads = append(heads, s.name)
	}
	peer := slices.Index(heads, telegraf.name) - 1
	if peer >= 0 {
		heads = append(heads, "ratio to Telegraf")
	}
	t.line(append(heads, "")...)
	for _, f := range figures {
		cells := []string{f.name}
		for _, runs := range outcomes {
			cells = append(cells, rounded(median(runs, f.of)))
		}
		if peer >= 0 {
			ratio := median(outcomes[0], f.of) / median(outcomes[peer], f.of)
			cells = append(cells, rounded(ratio), f.wanted.judge(ratio))
		}
		t.line(append(cells, "")...)
	}
	return t.Flush()
}

func compareBacklog(r *rig) error {
	return compare(r, "Backlog: 60,000 readings of 250 rooms at once",
		func(r *rig, s subject) (outcome, error) { return r.backlog(s, building, wideWindow) },
		figure{"readings a second", outcome.rate, target{least: 2}})
}

func compareSteady(r *rig) error {
	j := building
	j.slots = 30
	scattered := rand.New(rand.NewPCG(1, 1)).Perm(j.sensors())
	for _, turns := range []struct {
		name  string
		order []int
	}{{"room by room", slices.Sorted(slices.Values(scattered))}, {"in a scattered order", scattered}} {
		err := compare(r, "Steady: 1,000 readings a second for 30 s, "+turns.name,
			func(r *rig, s subject) (outcome, error) { return r.steady(s, j, turns.order) },
			figure{"CPU-s per 100,000", outcome.cpuShare, target{most: 0.75}},
			figure{"peak RSS, MiB", outcome.memory, target{most: 0.8}},
			figure{"bytes written a reading", outcome.bytesEach, target{most: 0.6}},
			figure{"p99 to the subscriber, ms", outcome.p99, target{most: 0.04}})
		if err != nil {
			return err
		}
	}
	return nil
}
