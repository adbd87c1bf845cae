package main

import (
	"slices"
	"testing"
	"time"
)

func TestTallyCountsOnlyTheRightValuesOnce(t *testing.T) {
	first := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	at := func(ms int) time.Time { return first.Add(time.Duration(ms) * time.Millisecond) }
	tally := newTally(job{rooms: 1, slots: 1, interval: time.Second, first: first}, roomgate.layout)
	for quantity := range quantities {
		tally.send(reading{quantity: quantity}, at(quantity))
	}
	const ours = `{"room":"room-0000","time":"2026-03-02T09:00:00Z","values":`
	for i, step := range []struct {
		name, message string
		missing       int
	}{
		{"another room", `{"room":"room-0001","time":"2026-03-02T09:00:00Z","values":{"co2":500}}`, 4},
		{"off the slot", `{"room":"room-0000","time":"2026-03-02T09:00:00.5Z","values":{"co2":500}}`, 4},
		{"a wrong value", ours + `{"co2":501}}`, 4},
		{"a part", ours + `{"co2":500,"humidity":35}}`, 2},
		{"a repeat", ours + `{"co2":500,"humidity":35}}`, 2},
		{"the rest", ours + `{"temperature":18,"air_flow":200}}`, 0},
	} {
		tally.receive([]byte(step.message), at(10*i))
		if missing, _ := tally.missing(); missing != step.missing {
			t.Errorf("after %s %d are missing, want %d", step.name, missing, step.missing)
		}
	}
	if got, want := tally.latencies(), []time.Duration{47 * time.Millisecond}; !slices.Equal(got, want) {
		t.Errorf("the latencies are %v, want %v", got, want)
	}
}
