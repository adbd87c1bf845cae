package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

const replayed = 1_000_000

func replaySpeed(r *rig) error {
	var jobs []job
	for _, rooms := range []int{25, 250, 2500} {
		j := job{rooms: rooms, slots: replayed / len(quantities) / rooms, interval: usualInterval}.past()
		if err := j.writeCSV(r.path(j.file())); err != nil {
			return err
		}
		jobs = append(jobs, j)
	}
	times, err := inTurns(r, 3*r.runs, jobs, func(inner *rig, j job) (time.Duration, error) { return inner.replay(j, r.path(j.file())) })
	if err != nil {
		return err
	}
	t := newTable(fmt.Sprintf("Replay of a million readings from a CSV file, on one core; medians of %d runs", 3*r.runs))
	for i, j := range jobs {
		t.figure(fmt.Sprintf("%d rooms, readings a second", j.rooms), replayed/median(times[i], time.Duration.Seconds), target{least: 500_000})
		if i > 0 {
			t.figure("  time, as a ratio to a tenth of the rooms", medianRatio(times[i], times[i-1], time.Duration.Seconds), target{most: 1.3})
		}
	}
	return t.Flush()
}

func (j job) file() string { return fmt.Sprint(j.rooms, "-rooms.csv") }

func (r *rig) replay(j job, csv string) (took time.Duration, err error) {
	records, err := os.Create(r.path("records.jsonl"))
	if err != nil {
		return 0, err
	}
	defer records.Close()
	cmd := exec.CommandContext(r.ctx, "taskset", "--cpu-list", "0", r.roomgate(), "replay", "--interval", j.interval.String(), csv)
	cmd.Stdout = records
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%v: %w", cmd, err)
	}
	took = time.Since(began)

	t := newTally(j, roomgate.layout)
	_, err = records.Seek(0, 0)
	for lines := bufio.NewScanner(records); lines.Scan(); {
		t.receive(lines.Bytes(), began)
	}
	if missing, _ := t.missing(); missing > 0 {
		return 0, errors.Join(err, fmt.Errorf("%d of %d readings are missing", missing, j.readings()))
	}
	return took, nil
}

func (j job) writeCSV(path string) error {
	text := []byte("time,room,quantity,value\n")
	for i := range j.readings() {
		r := j.reading(i)
		text = fmt.Appendf(text, "%s,%s,%s,%g\n", j.time(r.slot).UTC().Format(time.RFC3339), roomName(r.room), r.name(), r.value())
	}
	return os.WriteFile(path, text, 0o600)
}
