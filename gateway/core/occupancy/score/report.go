package score

import (
	"fmt"
	"strings"
	"time"

	"roomgate/gateway/model/record"
)

// Method is how the scored rows were kept from the estimator.
type Method string

// The methods.
const (
	// Forward trains on the first 70 % of the days and scores the rest.
	Forward Method = "forward"
	// GivenModel scores a model that was trained before.
	GivenModel Method = "given_model"
	// Untrained scores the estimator that sees no labels.
	Untrained Method = "untrained"
	// Shuffled is cross-validation over shuffled rows.
	Shuffled Method = "shuffled"
)

// Report is the result of an evaluation. Its JSON fields may only be added to.
type Report struct {
	Method Method `json:"method"`
	Folds  int    `json:"folds,omitempty"`
	// Optimistic marks scores that the estimator will not reach on new days.
	Optimistic bool              `json:"optimistic"`
	Model      record.Model      `json:"model"`
	Inputs     []record.Quantity `json:"inputs"`
	Trained    Period            `json:"trained,omitzero"`
	Scored     Period            `json:"scored"`
	// Skipped counts the labelled rows with nothing to estimate from.
	Skipped int `json:"skipped,omitempty"`
	Scores
	Baselines Baselines `json:"baselines"`
	// Untrained is for the same rows without the model, if they have an estimate then.
	Untrained      *Scores       `json:"untrained,omitempty"`
	BeatsBaselines bool          `json:"beats_baselines"`
	Ablation       []Variant     `json:"ablation,omitempty"`
	Correlations   *Correlations `json:"correlations,omitempty"`
	Warnings       []string      `json:"warnings,omitempty"`
}

// Baselines is the scores of guessing without sensors.
type Baselines struct {
	CommonestClass Scores `json:"commonest_class"`
	TimeOfDay      Scores `json:"time_of_day"`
}

// Variant is the scores of a model with only some of the inputs.
type Variant struct {
	Inputs []record.Quantity `json:"inputs"`
	Scores
}

// Period describes a set of labelled rows.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Rows int       `json:"rows"`
}

// Add counts a row.
func (p *Period) Add(t time.Time) {
	if p.Rows == 0 || t.Before(p.From) {
		p.From = t
	}
	if p.Rows == 0 || t.After(p.To) {
		p.To = t
	}
	p.Rows++
}

// Contains reports whether t is from the first row to the last.
func (p Period) Contains(t time.Time) bool { return !t.Before(p.From) && !t.After(p.To) }

// Warn adds a warning.
func (r *Report) Warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// compare reports whether the estimator beats a baseline, and warns if not.
func (r *Report) compare(name string, baseline Scores) bool {
	var lost []string
	if r.Accuracy <= baseline.Accuracy {
		lost = append(lost, fmt.Sprintf("accuracy (%.3f against %.3f)", r.Accuracy, baseline.Accuracy))
	}
	if r.MacroF1 <= baseline.MacroF1 {
		lost = append(lost, fmt.Sprintf("macro-F1 (%.3f against %.3f)", r.MacroF1, baseline.MacroF1))
	}
	if r.CountError >= baseline.CountError {
		lost = append(lost, fmt.Sprintf("count error (%.2f against %.2f)", r.CountError, baseline.CountError))
	}
	if len(lost) > 0 {
		r.Warn("the estimate does not beat %s in %s; check that the head counts and the sensors agree in room and time, or label more days",
			name, strings.Join(lost, " or "))
	}
	return len(lost) == 0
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
