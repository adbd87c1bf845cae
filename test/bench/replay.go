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
	sizes := []int{25, 250, 2500}
	times, err := inTurns(r, 3*r.runs, sizes, func(r *rig, rooms int) (time.Duration, error) {
		return r.replay(job{rooms: rooms, slots: replayed / len(quantities) / rooms, interval: usualInterval}.past())
	})
	if err != nil {
		return err
	}
	t := newTable(fmt.Sprintf("Replay of a million readings from a CSV file, on one core; medians of %d runs", 3*r.runs))
	var rates []float64
	for i, rooms := range sizes {
		rates = append(rates, replayed/median(times[i], time.Duration.Seconds))
		t.figure(fmt.Sprintf("%d rooms, readings a second", rooms), rates[i], target{least: 500_000})
	}
	t.figure("cost of a reading at ten times the rooms", max(rates[0]/rates[1], rates[1]/rates[2]), target{most: 1.3})
	return t.Flush()
}

func (r *rig) replay(j job) (took time.Duration, err error) {
	if err := j.writeCSV(r.path("readings.csv")); err != nil {
		return 0, err
	}
	records, err := os.Create(r.path("records.jsonl"))
	if err != nil {
		return 0, err
	}
	defer records.Close()
	cmd := exec.CommandContext(r.ctx, "taskset", "--cpu-list", "0", r.roomgate(), "replay", "--interval", j.interval.String(), r.path("readings.csv"))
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
