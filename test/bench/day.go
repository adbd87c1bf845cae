package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	usualInterval = 5 * time.Minute
	// watched is the real time from which a day is worked out.
	watched = 2 * usualInterval
	// pruning lets a young daemon forget old history, as one does that has run for a day.
	pruning = "revise_for = '1s'"
)

// household is one kind of usual gateway.
type household struct {
	name            string
	interval        time.Duration
	polled, trained bool
	written, memory target
}

var households = []household{
	{"polled at 5 minutes", usualInterval, true, false, target{most: 30}, target{most: 16}},
	{"unaligned MQTT at 5 minutes", usualInterval, false, false, target{most: 150}, target{most: 16}},
	{"polled at 5 minutes, 15 forests", usualInterval, true, true, target{most: 30}, target{most: 30}},
	{"polled at 5 seconds", 5 * time.Second, true, false, target{most: 1000}, target{}},
}

// usualDay runs the households side by side, once, each on a store that holds
// the default 60 days of history.
func usualDay(r *rig) error {
	seed, err := r.inner()
	if err != nil {
		return err
	}
	defer seed.close()
	model, err := seed.train()
	if err != nil {
		return err
	}
	if err := seed.age(); err != nil {
		return err
	}
	used, errs := make([]usage, len(households)), make([]error, len(households))
	var running sync.WaitGroup
	for i, h := range households {
		running.Go(func() {
			used[i], errs[i] = afresh(r, func(r *rig) (usage, error) { return h.watch(r, seed, model) })
			if errs[i] != nil {
				errs[i] = fmt.Errorf("%s: %w", h.name, errs[i])
			}
		})
	}
	running.Wait()
	if errors.Join(errs...) != nil {
		return errors.Join(errs...)
	}
	t := newTable(fmt.Sprintf("A usual gateway of 15 rooms and 60 sensors, from one run of %v; a forest's file has %d KiB", watched, len(model)>>10))
	const days = float64(24 * time.Hour / watched)
	for i, h := range households {
		t.figure(h.name+": MB written a day", float64(used[i].written)*days/megabyte, h.written)
		t.figure("  peak RSS, MiB", float64(used[i].peakRSS)/mebibyte, h.memory)
		t.figure("  CPU-s a day", used[i].cpu.Seconds()*days, target{})
	}
	return t.Flush()
}

// age leaves a store with a full history and an empty outbox.
func (r *rig) age() (err error) {
	g := gateway{job: job{rooms: usualRooms, slots: 60 * 288, interval: usualInterval}.past(), ordering: "max_age = '61d'"}
	if g.out, err = r.startBroker(wideWindow); err != nil {
		return err
	}
	daemon, err := r.fill(&g)
	if err != nil {
		return err
	}
	defer daemon.end(syscall.SIGTERM)
	return r.await("an empty outbox", time.Second, func() bool { return r.status().Get("backlog").Raw == "0" })
}

// train returns a model of a month of made-up counts. They are noisy, so that the trees grow to their full size.
func (r *rig) train() (model []byte, err error) {
	dice, text := rand.New(rand.NewPCG(1, 1)), []byte("time,co2,temperature,humidity,air_flow,people\n")
	j := job{slots: 30 * 288, interval: usualInterval}.past()
	for slot := range j.slots {
		people := dice.IntN(20)
		text = fmt.Appendf(text, "%s,%d,%d,%d,%d,%d\n", j.time(slot).UTC().Format(time.RFC3339),
			450+20*people+dice.IntN(200), 19+dice.IntN(5), 35+dice.IntN(10), 200+dice.IntN(100), people)
	}
	counts, err := r.write("counts.csv", string(text))
	if err != nil {
		return nil, err
	}
	if said, err := exec.CommandContext(r.ctx, r.roomgate(), "train", "--out", r.path("model"), counts).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("train: %w\n%s", err, said)
	}
	return os.ReadFile(r.path("model"))
}

func (h household) watch(r, seed *rig, model []byte) (used usage, err error) {
	if err := r.copyState(seed, model); err != nil {
		return used, err
	}
	systemd, err := r.standInForSystemd()
	if err != nil {
		return used, err
	}
	defer systemd.Close()
	go systemd.drain()

	// Whenever a run of so many intervals begins, it has as many slots.
	j := job{rooms: usualRooms, slots: int(watched / h.interval), interval: h.interval}
	began := time.Now().Add(10 * settling)
	j.first = began.Truncate(h.interval).Add(h.interval)
	g := gateway{job: j, trained: h.trained, ordering: pruning, env: systemd.env()}
	if g.out, err = r.startBroker(defaultWindow); err != nil {
		return used, err
	}
	if h.polled {
		g.modbus, err = r.serveModbus(j)
	} else {
		j.first = began.Add(-h.interval / 2).Truncate(h.interval).Add(h.interval)
		g.in, err = r.startBroker(defaultWindow)
	}
	if err != nil {
		return used, err
	}
	st := stage{rig: r, subject: roomgate, out: g.out}
	t, err := st.tally(j)
	if err != nil {
		return used, err
	}
	if st.process, err = g.start(r); err != nil {
		return used, err
	}
	if !h.polled {
		if st.sensors, err = r.publisher(g.in); err != nil {
			return used, err
		}
		go st.sendUnaligned(j)
	}
	if err := r.sleepUntil(began); err != nil {
		return used, err
	}
	if err := st.process.forgetPeak(); err != nil { // At its start, bbolt maps the whole file for a moment.
		return used, err
	}
	if used, err = st.process.measure(func() error { return r.sleepUntil(began.Add(watched)) }); err != nil {
		return used, err
	}
	_, err = t.awaitAll(r)
	if err == nil && h.trained && r.status().Get(`rooms.#(occupancy.model=="forest")#|#`).Int() != usualRooms {
		err = errors.New("a room runs without its forest")
	}
	return used, st.process.blame(err)
}

// copyState takes over another rig's store, as a reboot would find it, and gives each room the model.
func (r *rig) copyState(from *rig, model []byte) error {
	state := r.path(stateDir)
	content, err := os.ReadFile(from.path(filepath.Join(stateDir, storeFile)))
	err = errors.Join(err, os.MkdirAll(filepath.Join(state, "models"), 0o700), os.WriteFile(filepath.Join(state, storeFile), content, 0o600))
	for room := range usualRooms {
		err = errors.Join(err, os.WriteFile(filepath.Join(state, "models", roomName(room)+".model"), model, 0o600))
	}
	return errors.Join(err, evict(filepath.Join(state, storeFile)))
}

// sendUnaligned has each sensor speak once an interval, at a moment of its own
// and with that stamp, until the rig is closed. It begins two slots early, so
// that no room waits for a slot since the store was made.
func (s stage) sendUnaligned(j job) {
	dice, offsets := rand.New(rand.NewPCG(1, 1)), make([]time.Duration, j.sensors())
	for i := range offsets {
		offsets[i] = time.Duration(dice.Int64N(int64(j.interval-time.Second))) - (j.interval-time.Second)/2
	}
	slices.Sort(offsets)
	order := dice.Perm(j.sensors())
	for slot := -2; slot <= j.slots; slot++ {
		for turn, sensor := range order {
			r, at := j.reading(sensor), j.time(slot).Add(offsets[turn])
			r.slot = slot
			if s.sleepUntil(at) != nil {
				return
			}
			s.sensors.publish(r.topic(), r.payload(at))
			if s.sensors.flush() != nil {
				return
			}
		}
	}
}
