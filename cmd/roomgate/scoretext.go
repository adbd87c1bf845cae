package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
)

// writeReport writes the report for people, warnings last.
func writeReport(w io.Writer, r *score.Report) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	writeHeading(table, r)
	fmt.Fprint(table, "\n"+scoresHeading)
	writeScores(table, string(r.Model), r.Scores)
	writeScores(table, "commonest class", r.Baselines.CommonestClass)
	writeScores(table, "time of day alone", r.Baselines.TimeOfDay)
	writeConfusion(table, r)
	if len(r.Ablation) > 0 {
		fmt.Fprint(table, "\ninputs"+scoresHeading)
		for _, v := range r.Ablation {
			writeScores(table, score.List(v.Inputs), v.Scores)
		}
	}
	if r.Correlations != nil {
		writeCorrelations(table, r.Correlations)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(table, "\nWarning: %s.\n", warning)
	}
	table.Flush()
	_, err := io.WriteString(w, text.String())
	return err
}

func writeHeading(w io.Writer, r *score.Report) {
	method := map[score.Method]string{
		score.Forward:    "forward in time",
		score.GivenModel: "a model trained before",
		score.Untrained:  "untrained, without labels",
		score.Shuffled:   fmt.Sprintf("shuffled %d-fold cross-validation", r.Folds),
	}[r.Method]
	if r.Optimistic {
		method += " (optimistic)"
	}
	fmt.Fprintf(w, "Method:\t%s\nInputs:\t%s\n", method, score.List(r.Inputs))
	if r.Trained.Rows > 0 {
		fmt.Fprintf(w, "Trained on:\t%s\n", r.Trained)
	}
	fmt.Fprintf(w, "Scored on:\t%s\n", r.Scored)
}

const scoresHeading = "\taccuracy\tmacro-F1\tcount error\toccupied or not\n"

func writeScores(w io.Writer, name string, s score.Scores) {
	fmt.Fprintf(w, "%s\t%.3f\t%.3f\t%.2f\t%.3f\n", name, s.Accuracy, s.MacroF1, s.CountError, s.OccupiedAccuracy)
}

func writeConfusion(w io.Writer, r *score.Report) {
	fmt.Fprintf(w, "\nConfusion matrices: a row for each counted class, a column for each estimated one\n")
	fmt.Fprintf(w, "\t%s\t| commonest class\t| time of day alone\n", r.Model)
	matrices := []*score.Scores{&r.Scores, &r.Baselines.CommonestClass, &r.Baselines.TimeOfDay}
	width := max(len(fmt.Sprint(r.Scored.Rows)), len("11-15"))
	writeLine := func(name string, cell func(s *score.Scores, class record.Class) string) {
		var blocks []string
		for _, s := range matrices {
			var cells []string
			for class := range record.Class(record.Classes) {
				cells = append(cells, fmt.Sprintf("%*s", width, cell(s, class)))
			}
			blocks = append(blocks, strings.Join(cells, " "))
		}
		fmt.Fprintf(w, "%s\t%s\n", name, strings.Join(blocks, "\t| "))
	}
	writeLine("", func(_ *score.Scores, class record.Class) string { return class.Range() })
	for actual := range record.Class(record.Classes) {
		writeLine(actual.Range(), func(s *score.Scores, class record.Class) string { return fmt.Sprint(s.Confusion[actual][class]) })
	}
}

func writeCorrelations(w io.Writer, c *score.Correlations) {
	fmt.Fprint(w, "\ncorrelation")
	for _, q := range c.Quantities {
		fmt.Fprintf(w, "\t%s", q)
	}
	for i, row := range c.Matrix {
		fmt.Fprintf(w, "\n%s", c.Quantities[i])
		for _, r := range row {
			if r == nil {
				fmt.Fprint(w, "\t    -")
			} else {
				fmt.Fprintf(w, "\t%5.2f", *r)
			}
		}
	}
	fmt.Fprintln(w)
}
