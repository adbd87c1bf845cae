package main

import (
	"fmt"
	"io"
	"strings"

	"roomgate/gateway/analysis/training"
	"roomgate/gateway/config"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
)

// writeEvaluation puts the warnings last.
func writeEvaluation(w io.Writer, r *training.Report) {
	if r.Timetable != nil {
		fmt.Fprintf(w, "%s\n\n", strings.Join(aboutTimetable(r.Timetable), "\n"))
	}
	writeScores(w, r.Report)
}

func aboutTimetable(t *training.TimetableReport) []string {
	if t.Scale == 0 {
		return []string{fmt.Sprintf("The sensors bear out too little of the timetable to check it, so it stands as written, with %s.", text.Count(t.Bookings, "booking"))}
	}
	lines := []string{fmt.Sprintf("The sensors could check %d of %s, and contradict %d", t.Checked, text.Count(t.Bookings, "booking"), t.Contradicted())}
	if t.Contradicted() > 0 {
		lines[0] += fmt.Sprintf(": %s, %d with far fewer people, %d with far more, %d used in part", text.Count(t.NoShows, "no-show"), t.Smaller, t.Larger, t.PartlyUsed)
	}
	lines[0] += "."
	if t.UnbookedUses > 0 {
		lines = append(lines, fmt.Sprintf("The room was in use %s without a booking.", text.Count(t.UnbookedUses, "time")))
	}
	if t.Discounted {
		lines = append(lines, fmt.Sprintf("For training, that corrects or leaves out %s.", text.Count(t.Slots, "slot")))
	}
	if t.Slots > 0 {
		lines = append(lines, "The scores are against the timetable as written, so a right estimate counts as wrong wherever the timetable is.")
	}
	return lines
}

// writeRooms says what `train --all` did for each room, and what is left to do.
func writeRooms(w io.Writer, all *training.All, cfg *config.Config) {
	var keys [][]string
	for _, room := range all.Rooms {
		if room.Trained == nil {
			fmt.Fprintf(w, "%s: %s: %s\n", room.Room, room.Outcome, room.Reason)
			continue
		}
		r := room.Report
		fmt.Fprintf(w, "%s: wrote %s, trained on %s; accuracy %.3f, count error %.2f\n", room.Room, room.File, room.Trained.Trained, r.Accuracy, r.CountError)
		if r.Timetable != nil {
			fmt.Fprintf(w, "  %s\n", strings.Join(aboutTimetable(r.Timetable), "\n  "))
		}
		for _, warning := range r.Warnings {
			fmt.Fprintf(w, "  Warning: %s.\n", warning)
		}
		keys = append(keys, []string{"  " + string(room.Room), fmt.Sprintf("model = %q", room.Model)})
	}
	if keys != nil {
		fmt.Fprintf(w, "\nWith the files in %s, set these keys in the rooms' [[room]] tables, and reload:\n", cfg.Gateway.ModelDir())
		cli.WriteTable(w, keys)
	}
}

func writeScores(w io.Writer, r *score.Report) {
	method := map[score.Method]string{
		score.Forward:    "forward in time",
		score.GivenModel: "a model trained before",
		score.Untrained:  "untrained, without labels",
		score.Shuffled:   fmt.Sprintf("shuffled %d-fold cross-validation", r.Folds),
	}[r.Method]
	if r.Optimistic {
		method += " (optimistic)"
	}
	rows := [][]string{{"Method:", method}, {"Inputs:", score.List(r.Inputs)}}
	if r.Trained.Rows > 0 {
		rows = append(rows, []string{"Trained on:", r.Trained.String()})
	}
	rows = append(rows, []string{"Scored on:", r.Scored.String()}, nil, scoresHeading(""), scoresRow(string(r.Model), r.Scores))
	if r.Untrained != nil {
		rows = append(rows, scoresRow("without a model", *r.Untrained))
	}
	rows = append(rows, scoresRow("commonest class", r.Baselines.CommonestClass), scoresRow("time of day alone", r.Baselines.TimeOfDay))
	cli.WriteTable(w, rows)

	fmt.Fprint(w, "\nConfusion matrices: a row for each counted class, a column for each estimated one\n")
	rows = confusionTable(r)
	if len(r.Ablation) > 0 {
		rows = append(rows, nil, scoresHeading("inputs"))
	}
	for _, v := range r.Ablation {
		rows = append(rows, scoresRow(score.List(v.Inputs), v.Scores))
	}
	cli.WriteTable(w, rows)
	if r.Correlations != nil {
		fmt.Fprintln(w)
		cli.WriteTable(w, correlationTable(r.Correlations))
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(w, "\nWarning: %s.\n", warning)
	}
}

func scoresHeading(name string) []string {
	return []string{name, "accuracy", "macro-F1", "count error", "occupied or not"}
}

func scoresRow(name string, s score.Scores) []string {
	share := func(x float64) string { return fmt.Sprintf("%.3f", x) }
	return []string{name, share(s.Accuracy), share(s.MacroF1), fmt.Sprintf("%.2f", s.CountError), share(s.OccupiedAccuracy)}
}

// confusionTable has a cell for each row of each matrix.
func confusionTable(r *score.Report) [][]string {
	width := max(len(fmt.Sprint(r.Scored.Rows)), len("11-15"))
	var ranges [record.Classes]string
	for class := range ranges {
		ranges[class] = record.Class(class).Range()
	}
	heading := spread(width, ranges[:])
	rows := [][]string{{"", string(r.Model), "| commonest class", "| time of day alone"}, {"", heading, "| " + heading, "| " + heading}}
	for class, name := range ranges {
		cell := func(s score.Scores) string { return spread(width, s.Confusion[class][:]) }
		rows = append(rows, []string{name, cell(r.Scores), "| " + cell(r.Baselines.CommonestClass), "| " + cell(r.Baselines.TimeOfDay)})
	}
	return rows
}

// spread aligns each item to the right of a field. A width applies to each element of a slice.
func spread[Item int | string](width int, items []Item) string {
	return strings.Trim(fmt.Sprintf("%*v", width, items), "[]")
}

func correlationTable(c *score.Correlations) [][]string {
	rows := [][]string{{"correlation"}}
	for i, q := range c.Quantities {
		rows[0] = append(rows[0], string(q))
		row := []string{string(q)}
		for _, r := range c.Matrix[i] {
			cell := "    -"
			if r != nil {
				cell = fmt.Sprintf("%5.2f", *r)
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	return rows
}
