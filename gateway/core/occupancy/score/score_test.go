package score

import (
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
