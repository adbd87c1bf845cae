package main

import (
	"cmp"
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

	"roomgate/store"
)

const (
	usualInterval = 5 * time.Minute
	// watched is the real time from which a day is worked out.
	watched = 2 * usualInterval
)

// household is one kind of usual gateway.
type household struct {
	name            string
	interval        time.Duration
	polled, trained bool
	written, memory target
}

var households = []household{
	{"polled at 5 minutes", usualInterval, true, false, target{most: 15}, target{most: 20}},
	{"unaligned MQTT at 5 minutes", usualInterval, false, false, target{most: 100}, target{most: 20}},
	{"polled at 5 minutes, 15 forests", usualInterval, true, true, target{most: 15}, target{most: 30}},
	{"polled at 5 seconds", 5 * time.Second, true, false, target{most: 1000}, target{}},
}

// usualDay runs the households side by side, once, each on a store that holds
// the default 60 days of history.
func usualDay(r *rig) {
	seed := r.inner()
	defer seed.close()
	model := seed.train()
	seed.age()
	used := make([]usage, len(households))
	var running sync.WaitGroup
	for i, h := range households {
		running.Go(func() { used[i] = afresh(r, func(r *rig) usage { return h.watch(r, seed, model) }) })
	}
	running.Wait()
	t := newTable(fmt.Sprintf("A usual gateway of 15 rooms and 60 sensors, from one run of %v; a forest's file has %d KiB", watched, len(model)>>10))
	const days = float64(24 * time.Hour / watched)
	for i, h := range households {
		t.figure(h.name+": MB written a day", float64(used[i].written)*days/megabyte, h.written)
		t.figure("  peak RSS, MiB", float64(used[i].peakRSS)/mebibyte, h.memory)
		t.figure("  CPU-s a day", used[i].cpu.Seconds()*days, target{})
	}
	must(t.Flush())
}

// age leaves a store with a full history and an empty outbox.
func (r *rig) age() {
	g := gateway{job: job{rooms: usualRooms, slots: 60 * 288, interval: usualInterval}.past().unaligned(), ordering: "max_age = '61d'", out: r.startBroker(wideWindow)}
	g.uplink = "confirm = 'puback'" // Else it keeps the records for a while, in case a receipt comes.
	daemon := g.fill(r)
	await("an empty outbox", time.Second, func() bool { return r.status().Get("backlog").Raw == "0" })
	daemon.end(syscall.SIGTERM)

	// Only a gateway that has run for a day forgets old history.
	st := get(store.Open(r.path(filepath.Join(stateDir, storeFile)), store.Scratch, must))
	uptime, now := st.Writer().Clocks()
	st.Writer().SetClocks(uptime+25*time.Hour, now)
	must(errors.Join(st.Writer().Commit(), st.Close()))

	// The first summaries and a shrink are no part of a usual day.
	g.in = r.startBroker(defaultWindow)
	daemon = g.start(r)
	await("the store to settle", 0, func() bool { return daemon.measure(func() { time.Sleep(3 * settling) }).written == 0 })
	daemon.end(syscall.SIGTERM)
}

// train returns a model of a month of made-up counts. They are noisy, so that the trees grow to their full size.
func (r *rig) train() (model []byte) {
	dice, text := rand.New(rand.NewPCG(1, 1)), []byte("time,co2,temperature,humidity,air_flow,people\n")
	j := job{slots: 30 * 288, interval: usualInterval}.past()
	for slot := range j.slots {
		people := dice.IntN(20)
		text = fmt.Appendf(text, "%s,%d,%d,%d,%d,%d\n", j.time(slot).UTC().Format(time.RFC3339),
			450+20*people+dice.IntN(200), 19+dice.IntN(5), 35+dice.IntN(10), 200+dice.IntN(100), people)
	}
	complete(exec.Command(built("roomgate"), "train", "--out", r.path("model"), r.write("counts.csv", string(text))))
	return get(os.ReadFile(r.path("model")))
}

func (h household) watch(r, seed *rig, model []byte) usage {
	r.copyState(seed, model)
	systemd := r.standInForSystemd()
	go systemd.drain()

	// Whenever a run of so many intervals begins, it has as many slots.
	j := job{rooms: usualRooms, slots: int(watched / h.interval), interval: h.interval}
	began := time.Now().Add(10 * settling)
	j.first = began.Truncate(h.interval).Add(h.interval)
	g := gateway{job: j, trained: h.trained, env: systemd.env(), out: r.startBroker(defaultWindow)}
	if h.polled {
		g.modbus = r.serve(j.answerModbus)
	} else {
		j.first = began.Add(-h.interval / 2).Truncate(h.interval).Add(h.interval)
		g.in = r.startBroker(defaultWindow)
	}
	t, daemon := stage{rig: r, subject: roomgate, out: g.out}.tally(j), g.start(r)
	if !h.polled {
		go j.unaligned().sendLive(r.publisher(g.in))
	}
	sleepUntil(began)
	daemon.forgetPeak() // At its start, bbolt maps the whole file for a moment.
	used := daemon.measure(func() { sleepUntil(began.Add(watched)) })
	t.awaitAll()
	if h.trained && r.status().Get(`rooms.#(occupancy.model=="forest")#|#`).Int() != usualRooms {
		must(errors.New("a room runs without its forest"))
	}
	return used
}

// copyState takes over another rig's store, as a reboot would find it, and gives each room the model.
func (r *rig) copyState(from *rig, model []byte) {
	models, file := filepath.Join(stateDir, "models"), filepath.Join(stateDir, storeFile)
	must(os.MkdirAll(r.path(models), 0o700))
	for room := range usualRooms {
		r.write(filepath.Join(models, roomName(room)+".model"), string(model))
	}
	evict(r.write(file, string(get(os.ReadFile(from.path(file))))))
}

// sendLive has each sensor speak at its stamps, until the rig is closed. It begins
// two slots early, so that no room waits for a slot since the store was made.
func (j job) sendLive(sensors *client) {
	order := make([]int, j.sensors())
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(j.offsets[a], j.offsets[b]) })
	for slot := -2; slot <= j.slots; slot++ {
		for _, sensor := range order {
			r, at := j.reading(sensor), j.stamp(sensor, slot)
			r.slot = slot
			sleepUntil(at)
			sensors.publish(r.topic(), r.payload(at))
			if sensors.flush() != nil {
				return
			}
		}
	}
}
