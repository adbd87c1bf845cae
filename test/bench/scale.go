package main

import (
	"syscall"
	"time"
)

// scaling compares the daemon's CPU time for a reading between jobs.
func scaling(r *rig) {
	atBroker := func(r *rig, j job) outcome { return r.backlog(roomgate, j, wideWindow) }
	long, wide := building, building
	long.slots, wide.rooms = 10*building.slots, 10*building.rooms
	taken := inTurns(r, runs, []job{building, long, wide}, atBroker)
	drained := inTurns(r, runs, []job{building, long}, (*rig).drain)
	t := newTable("Scaling: CPU time for a reading, as a ratio")
	ratio := func(name string, large, small []outcome) {
		t.figure(name, medianRatio(large, small, outcome.cpuShare), target{most: 1.3})
	}
	ratio("2,500 rooms against 250, for 600,000 readings", taken[2], taken[1])
	ratio("600,000 readings at the broker against 60,000", taken[1], taken[0])
	ratio("600,000 readings in the outbox against 60,000", drained[1], drained[0])
	must(t.Flush())
}

// drain measures a daemon that starts with a job in its outbox, less what a
// start without one takes.
func (r *rig) drain(j job) outcome {
	g := r.cutOff(j.past())
	g.fill(r).end(syscall.SIGTERM)
	g.out = r.startBroker(wideWindow)
	t := stage{rig: r, subject: roomgate, out: g.out}.tally(g.job)
	daemon := g.start(r)
	t.awaitAll()
	o := outcome{usage: daemon.usage(), readings: j.readings()}
	daemon.end(syscall.SIGTERM)

	daemon = g.start(r)
	time.Sleep(settling)
	o.cpu -= daemon.usage().cpu
	return o
}
