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
	t := newTable("Scaling: CPU time for a reading, as a ratio")
	for _, pair := range []struct {
		name         string
		run          func(*rig, job) (outcome, error)
		small, large job
	}{
		{"2,500 rooms against 250, for 600,000 readings", atBroker, long, wide},
		{"600,000 readings at the broker against 60,000", atBroker, building, long},
		{"600,000 readings in the outbox against 60,000", (*rig).drain, building, long},
	} {
		var costs []float64
		for _, j := range []job{pair.small, pair.large} {
			runs, err := repeat(r, func(r *rig) (outcome, error) { return pair.run(r, j) })
			if err != nil {
				return err
			}
			costs = append(costs, median(runs, outcome.cpuShare))
		}
		t.figure(pair.name, costs[1]/costs[0], target{most: 1.3})
	}
	return t.Flush()
}

// drain measures a daemon that starts with a job in its outbox.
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
	o.usage, err = daemon.usage()
	return o, err
}
