package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
)

func TestReportForms(t *testing.T) {
	at := func(hour, count int) score.Label {
		return score.Label{Time: time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC), Count: count}
	}
	habits := score.LearnHabits([]score.Label{at(1, 0), at(2, 0), at(9, 8)})
	var c score.Contest
	c.Add(at(1, 0), 0, &habits)
	c.Add(at(2, 3), 0, &habits)
	c.Add(at(9, 7), 8, &habits)
	r := c.Report(score.Forward, record.Forest, []record.Quantity{record.CO2})
	var rows []record.Values
	for _, pair := range [][2]float64{{1, 1}, {2, 3}, {3, 2}} {
		rows = append(rows, record.Values{{Quantity: "a", Number: pair[0]}, {Quantity: "b", Number: pair[1]}, {Quantity: "flat", Number: 5}})
	}
	r.Correlations = score.Correlate([]record.Quantity{"a", "b", "flat"}, append(rows, record.Values{{Quantity: "a", Number: 99}}))
	r.Ablation = []score.Variant{{Inputs: r.Inputs, Scores: r.Scores}}

	var text strings.Builder
	writeScores(&text, r)
	encoded, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	for form, parts := range map[string][]string{
		strings.Join(strings.Fields(text.String()), " "): {
			"Method: forward in time", "3 rows, 2026-03-02 01:00 to 2026-03-02 09:00",
			"forest 0.667 0.556 1.33 0.667 commonest class 0.333 0.167 3.33 0.333",
			"6-10 0 0 1 0 0 | 1 0 0 0 0 | 0 0 1 0 0", "co2 0.667", "a 1.00 0.50 -",
			"Warning: the estimate does not beat guessing from the time of day alone in accuracy",
		},
		string(encoded): {
			`"accuracy":0.6667,"macro_f1":0.5556,"count_error":1.3333,"occupied_accuracy":0.6667,"confusion":[[1,0,0,0,0],`,
			`"baselines":{"commonest_class":{"accuracy":0.3333`, `"matrix":[[1,0.5,null],`,
		},
	} {
		for _, part := range parts {
			if !strings.Contains(form, part) {
				t.Errorf("no %q in\n%s", part, form)
			}
		}
	}
}
