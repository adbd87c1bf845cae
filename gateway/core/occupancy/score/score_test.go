package score

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

func at(hour, count int) Label { return Label{time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC), count} }

func TestScores(t *testing.T) {
	var tally Tally
	for _, pair := range [][2]int{{0, 0}, {0, 0}, {0, 2}, {3, 5}, {4, 20}} {
		tally.Add(pair[0], pair[1])
	}
	// F1 is 4/5 for class 0 and 2/4 for class 1; class 4 was only estimated.
	want := Scores{Accuracy: 0.6, MacroF1: 0.65, CountError: 4, OccupiedAccuracy: 0.8}
	want.Confusion[0] = [record.Classes]int{2, 1}
	want.Confusion[1] = [record.Classes]int{1: 1, 4: 1}
	if got := tally.Scores(); got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestHabits(t *testing.T) {
	h := LearnHabits([]Label{at(1, 0), at(1, 0), at(9, 6), at(9, 9), at(9, 7), at(9, 30)})
	if h.Always != 7 || h.ByHalfHour[2] != 0 || h.ByHalfHour[18] != 7 || h.ByHalfHour[40] != 7 {
		t.Errorf("%+v", h)
	}
}

func contest(estimates ...int) *Report {
	habits := LearnHabits([]Label{at(1, 0), at(2, 0), at(9, 8)})
	var c Contest
	for i, l := range []Label{at(1, 0), at(2, 3), at(9, 7)} {
		c.Add(l, estimates[i], &habits)
	}
	return c.Report(Forward, record.Forest, []record.Quantity{record.CO2})
}

func TestWarnsOfEachBaselineNotBeaten(t *testing.T) {
	for warnings, r := range []*Report{contest(0, 3, 7), contest(0, 0, 8), contest(9, 9, 0)} {
		if len(r.Warnings) != warnings || r.BeatsBaselines != (warnings == 0) {
			t.Errorf("beats baselines %t, with the warnings %q; want %d", r.BeatsBaselines, r.Warnings, warnings)
		}
	}
}

func TestReportForms(t *testing.T) {
	r := contest(0, 0, 8)
	var rows []record.Values
	for _, pair := range [][2]float64{{1, 1}, {2, 3}, {3, 2}} {
		rows = append(rows, record.Values{{Quantity: "a", Number: pair[0]}, {Quantity: "b", Number: pair[1]}, {Quantity: "flat", Number: 5}})
	}
	r.Correlations = Correlate([]record.Quantity{"a", "b", "flat"}, append(rows, record.Values{{Quantity: "a", Number: 99}}))
	r.Ablation = []Variant{{r.Inputs, r.Scores}}

	var text strings.Builder
	if err := r.WriteText(&text); err != nil {
		t.Fatal(err)
	}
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
