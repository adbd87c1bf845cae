package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// usualRooms is the size of a usual gateway.
const usualRooms = 15

// loneTransactions completes one room every 200 ms. Either its last reading
// comes after the slot's time, or all come before.
func loneTransactions(r *rig) error {
	t := newTable("A lone transaction, from its last reading or its slot's time to the subscriber")
	for _, kind := range []struct {
		name string
		job  job
		lead time.Duration
	}{
		{"after its last reading", job{rooms: usualRooms, slots: 4, interval: 3 * time.Second}, -50 * time.Millisecond},
		{"at its slot's time", job{rooms: 1, slots: 60, interval: 200 * time.Millisecond}, 50 * time.Millisecond},
	} {
		runs, err := repeat(r, func(r *rig) (outcome, error) { return r.lone(kind.job, kind.lead) })
		if err != nil {
			return err
		}
		t.figure(kind.name+", median ms", median(runs, outcome.p50), target{most: 5})
	}
	return t.Flush()
}

func (r *rig) lone(j job, lead time.Duration) (outcome, error) {
	st, err := r.stage(roomgate, j, defaultWindow)
	if err != nil {
		return outcome{}, err
	}
	j = j.coming()
	return st.run(j, func(t *tally) error {
		for i := range j.readings() {
			next := j.reading(i)
			due := j.time(next.slot).Add(j.interval*time.Duration(next.room)/time.Duration(j.rooms) - lead)
			if err := st.sendAt(due.Add(time.Duration(next.quantity)*time.Millisecond), next, j.time(next.slot), t); err != nil {
				return err
			}
		}
		return nil
	})
}

// slowCard has strace add 50 ms to each of the daemon's syncs.
func slowCard(r *rig) error {
	if _, err := exec.LookPath("strace"); err != nil {
		return fmt.Errorf("install strace, which slows the syncs: %w", err)
	}
	slowed := roomgate
	slowed.start = func(r *rig, j job, in, out *broker) (*process, error) {
		under := strings.Fields("strace -f --seccomp-bpf -o /dev/null -e trace=fsync,fdatasync -e inject=fsync,fdatasync:delay_exit=50ms")
		limited, err := r.limit(in, defaultWindow)
		if err != nil {
			return nil, err
		}
		return gateway{job: j, in: limited, out: out, under: under}.start(r)
	}
	runs, err := repeat(r, func(r *rig) (outcome, error) {
		return r.backlog(slowed, job{rooms: usualRooms, slots: 30, interval: time.Second}, defaultWindow)
	})
	if err != nil {
		return err
	}
	t := newTable("A slow card: 50 ms a sync, and 20 messages in flight")
	t.figure("readings a second", median(runs, outcome.rate), target{least: 100})
	return t.Flush()
}

// idleness watches a gateway under systemd whose sensors say nothing.
func idleness(r *rig) error {
	const watched = 2 * time.Minute
	used, err := afresh(r, func(r *rig) (usage, error) {
		systemd, err := r.standInForSystemd()
		if err != nil {
			return usage{}, err
		}
		r.atClose(func() { systemd.Close() })
		go systemd.drain()
		idle := roomgate
		idle.start = func(r *rig, j job, in, out *broker) (*process, error) {
			return gateway{job: j, in: in, out: out, env: systemd.env()}.start(r)
		}
		st, err := r.stage(idle, job{rooms: usualRooms, interval: usualInterval}, defaultWindow)
		if err == nil {
			err = r.sleepUntil(time.Now().Add(20 * time.Second)) // Its reports to systemd come more often at first.
		}
		if err != nil {
			return usage{}, err
		}
		return st.process.measure(func() error { return r.sleepUntil(time.Now().Add(watched)) })
	})
	if err != nil {
		return err
	}
	t := newTable(fmt.Sprint("An idle gateway with two brokers, from one run of ", watched))
	t.figure("thread wake-ups a minute", float64(used.wakeups)/watched.Minutes(), target{})
	t.figure("CPU-ms a minute", milliseconds(used.cpu)/watched.Minutes(), target{})
	t.figure("bytes written", float64(used.written), target{})
	return t.Flush()
}
