package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"time"
)

const replayed = 1_000_000

func replaySpeed(r *rig) {
	var jobs []job
	for _, rooms := range []int{25, 250, 2500} {
		j := job{rooms: rooms, slots: replayed / len(quantities) / rooms, interval: usualInterval}.past()
		r.write(j.file(), j.csv())
		jobs = append(jobs, j)
	}
	times := inTurns(r, 3*runs, jobs, func(inner *rig, j job) time.Duration { return inner.replay(j, r.path(j.file())) })
	t := newTable(fmt.Sprintf("Replay of a million readings from a CSV file, on one core; medians of %d runs", 3*runs))
	for i, j := range jobs {
		t.figure(fmt.Sprintf("%d rooms, readings a second", j.rooms), replayed/median(times[i], time.Duration.Seconds), target{least: 500_000})
		if i > 0 {
			t.figure("  time, as a ratio to a tenth of the rooms", medianRatio(times[i], times[i-1], time.Duration.Seconds), target{most: 1.3})
		}
	}
	must(t.Flush())
}

func (j job) file() string { return fmt.Sprint(j.rooms, "-rooms.csv") }

func (r *rig) replay(j job, csv string) time.Duration {
	records := get(os.Create(r.path("records.jsonl")))
	defer records.Close()
	cmd := exec.Command("taskset", "--cpu-list", "0", built("roomgate"), "replay", "--interval", j.interval.String(), csv)
	cmd.Stdout = records
	began := time.Now()
	must(cmd.Run())
	took := time.Since(began)

	t := newTally(j, roomgate.layout)
	for line := range bytes.Lines(get(os.ReadFile(records.Name()))) {
		t.receive(line, began)
	}
	if missing, _ := t.missing(); missing > 0 {
		must(fmt.Errorf("%d of %d readings are missing", missing, j.readings()))
	}
	return took
}

func (j job) csv() string {
	text := []byte("time,room,quantity,value\n")
	for i := range j.readings() {
		r := j.reading(i)
		text = fmt.Appendf(text, "%s,%s,%s,%g\n", j.time(r.slot).UTC().Format(time.RFC3339), roomName(r.room), r.name(), r.value())
	}
	return string(text)
}
