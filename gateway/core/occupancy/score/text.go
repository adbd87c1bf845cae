package score

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"roomgate/gateway/model/record"
)

// WriteText writes the report for people, warnings last.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	r.writeHeading(table)
	fmt.Fprint(table, "\n"+scoresHeading)
	writeScores(table, string(r.Model), r.Scores)
	writeScores(table, "commonest class", r.Baselines.CommonestClass)
	writeScores(table, "time of day alone", r.Baselines.TimeOfDay)
	r.writeConfusion(table)
	if len(r.Ablation) > 0 {
		fmt.Fprint(table, "\ninputs"+scoresHeading)
		for _, v := range r.Ablation {
			writeScores(table, List(v.Inputs), v.Scores)
		}
	}
	if r.Correlations != nil {
		r.Correlations.write(table)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(table, "\nWarning: %s.\n", warning)
	}
	table.Flush()
	_, err := io.WriteString(w, text.String())
	return err
}

// List joins quantities with commas.
func List(quantities []record.Quantity) string {
	names := make([]string, len(quantities))
	for i, q := range quantities {
		names[i] = string(q)
	}
	return strings.Join(names, ", ")
}

// String gives the rows and their span.
func (p Period) String() string {
	const layout = "2006-01-02 15:04"
	return fmt.Sprintf("%d rows, %s to %s", p.Rows, p.From.Format(layout), p.To.Format(layout))
}

func (r *Report) writeHeading(w io.Writer) {
	method := map[Method]string{
		Forward:    "forward in time",
		GivenModel: "a model trained before",
		Untrained:  "untrained, without labels",
		Shuffled:   fmt.Sprintf("shuffled %d-fold cross-validation", r.Folds),
	}[r.Method]
	if r.Optimistic {
		method += " (optimistic)"
	}
	fmt.Fprintf(w, "Method:\t%s\nInputs:\t%s\n", method, List(r.Inputs))
	if r.Trained.Rows > 0 {
		fmt.Fprintf(w, "Trained on:\t%s\n", r.Trained)
	}
	fmt.Fprintf(w, "Scored on:\t%s\n", r.Scored)
}

const scoresHeading = "\taccuracy\tmacro-F1\tcount error\toccupied or not\n"

func writeScores(w io.Writer, name string, s Scores) {
	fmt.Fprintf(w, "%s\t%.3f\t%.3f\t%.2f\t%.3f\n", name, s.Accuracy, s.MacroF1, s.CountError, s.OccupiedAccuracy)
}

func (r *Report) writeConfusion(w io.Writer) {
	fmt.Fprintf(w, "\nConfusion matrices: a row for each counted class, a column for each estimated one\n")
	fmt.Fprintf(w, "\t%s\t| commonest class\t| time of day alone\n", r.Model)
	matrices := []*Scores{&r.Scores, &r.Baselines.CommonestClass, &r.Baselines.TimeOfDay}
	width := max(len(fmt.Sprint(r.Scored.Rows)), len("11-15"))
	writeLine := func(name string, cell func(s *Scores, class record.Class) string) {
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
	writeLine("", func(_ *Scores, class record.Class) string { return class.Range() })
	for actual := range record.Class(record.Classes) {
		writeLine(actual.Range(), func(s *Scores, class record.Class) string { return fmt.Sprint(s.Confusion[actual][class]) })
	}
}

func (c *Correlations) write(w io.Writer) {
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
