package main

import (
	"syscall"
	"time"
)

// scaling compares the daemon's CPU time for a reading between jobs.
func scaling(r *rig) error {
	atBroker := func(r *rig, j job) (outcome, error) { return r.backlog(roomgate, j, wideWindow) }
	long, wide := building, building
	long.slots, wide.rooms = 10*building.slots, 10*building.rooms
	taken, err := inTurns(r, r.runs, []job{building, long, wide}, atBroker)
	if err != nil {
		return err
	}
	drained, err := inTurns(r, r.runs, []job{building, long}, (*rig).drain)
	if err != nil {
		return err
	}
	t := newTable("Scaling: CPU time for a reading, as a ratio")
	ratio := func(name string, large, small []outcome) {
		t.figure(name, medianRatio(large, small, outcome.cpuShare), target{most: 1.3})
	}
	ratio("2,500 rooms against 250, for 600,000 readings", taken[2], taken[1])
	ratio("600,000 readings at the broker against 60,000", taken[1], taken[0])
	ratio("600,000 readings in the outbox against 60,000", drained[1], drained[0])
	return t.Flush()
}

// drain measures a daemon that starts with a job in its outbox, less what a
// start without one takes.
func (r *rig) drain(j job) (o outcome, err error) {
	g, daemon, err := r.cutOff(j.past())
	if err != nil {
		return o, err
	}
	daemon.end(syscall.SIGTERM)
	if g.out, err = r.startBroker(wideWindow); err != nil {
		return o, err
	}
	t, began := newTally(g.job, roomgate.layout), time.Now()
	if err := r.subscribe(g.out, roomgate.output, t.receive); err != nil {
		return o, err
	}
	if daemon, err = g.start(r); err != nil {
		return o, err
	}
	ended, err := t.awaitAll(r)
	if err != nil {
		return o, daemon.blame(err)
	}
	o.readings, o.took = j.readings(), ended.Sub(began)
	if o.usage, err = daemon.usage(); err != nil {
		return o, err
	}
	daemon.end(syscall.SIGTERM)
	if daemon, err = g.start(r); err == nil {
		err = r.sleepUntil(time.Now().Add(settling))
	}
	if err != nil {
		return o, err
	}
	start, err := daemon.usage()
	o.cpu -= start.cpu
	return o, err
}
