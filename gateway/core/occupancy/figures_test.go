//go:build !race

package occupancy

import (
	"slices"
	"testing"
	"time"

	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
)

// TestFigures guards the figures in docs/development/estimators.md, and prints them with -v.
func TestFigures(t *testing.T) {
	means := map[string]score.Scores{}
	for _, r := range realRooms {
		add := func(name string, s score.Scores) {
			t.Logf("%-8s %-18s %.3f %.3f %.2f %.3f", r.name, name, s.Accuracy, s.MacroF1, s.CountError, s.OccupiedAccuracy)
			mean, n := means[name], float64(len(realRooms))
			mean.Accuracy += s.Accuracy / n
			mean.MacroF1 += s.MacroF1 / n
			mean.CountError += s.CountError / n
			mean.OccupiedAccuracy += s.OccupiedAccuracy / n
			means[name] = mean
		}
		past, future := readRealRows(t, r.name+"-train"), readRealRows(t, r.name+"-test")
		room := record.Room{Volume: r.volume, Interval: 5 * time.Minute}
		model, err := Train(past, Training{Room: room})
		check(t, err)

		report, err := EvaluateModel(model, future, room, time.Time{})
		check(t, err)
		add("forest", report.Scores)
		add("commonest class", report.Baselines.CommonestClass)
		add("time of day", report.Baselines.TimeOfDay)

		others := slices.DeleteFunc(model.Quantities(), func(q record.Quantity) bool { return q == record.CO2 })
		report, err = EvaluateModel(model, without(future, others...), room, time.Time{})
		check(t, err)
		add("forest, CO2 alone", report.Scores)

		report, err = EvaluateUntrained(slices.Concat(past, future), room, future[0].Time)
		check(t, err)
		add("mass balance", report.Scores)

		report, err = EvaluateUntrained(future, room, time.Time{})
		check(t, err)
		add("mass balance, cold", report.Scores)
	}
	for name, s := range means {
		t.Logf("%-8s %-18s %.3f %.3f %.3f %.3f", "mean", name, s.Accuracy, s.MacroF1, s.CountError, s.OccupiedAccuracy)
	}
	for name, least := range map[string]score.Scores{
		"forest":       {Accuracy: 0.70, MacroF1: 0.44, CountError: 2.15},
		"mass balance": {Accuracy: 0.60, MacroF1: 0.33, CountError: 2.8},
	} {
		if got := means[name]; got.Accuracy < least.Accuracy || got.MacroF1 < least.MacroF1 || got.CountError > least.CountError {
			t.Errorf("%s: accuracy %.3f, macro-F1 %.3f, count error %.2f; want %.2f, %.2f and %.2f or better",
				name, got.Accuracy, got.MacroF1, got.CountError, least.Accuracy, least.MacroF1, least.CountError)
		}
	}
}

func TestShuffledFigures(t *testing.T) {
	for _, r := range realRooms[:2] {
		rows := slices.Concat(readRealRows(t, r.name+"-train"), readRealRows(t, r.name+"-test"))
		report, err := Evaluate(rows, Evaluation{Training: Training{Room: record.Room{Volume: r.volume, Interval: 5 * time.Minute}}, Folds: 10})
		check(t, err)
		t.Logf("%s: accuracy %.3f", r.name, report.Accuracy)
		if report.Accuracy < 0.92 {
			t.Errorf("%s: accuracy %.3f, want 0.92", r.name, report.Accuracy)
		}
	}
}
