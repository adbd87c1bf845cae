package occupancy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
)

// MaxFolds is the most folds of a cross-validation.
const MaxFolds = 100

// Evaluation says how to score training on a room's rows.
type Evaluation struct {
	Training
	// Folds, unless 0, asks for shuffled cross-validation instead.
	Folds int
	// Ablate adds the scores with fewer inputs, and the inputs' correlations.
	Ablate bool
}

// Evaluate trains on the first 70 % of the days and scores the rest.
func Evaluate(rows []Row, e Evaluation) (*score.Report, error) {
	t, inputs, err := newTrainer(rows, e.Training)
	if err != nil {
		return nil, err
	}
	evaluate := t.forward
	if e.Folds != 0 {
		if most := min(MaxFolds, len(t.labelled)); e.Folds < 2 || e.Folds > most {
			return nil, fmt.Errorf("cannot make %d folds of %d labelled rows; choose from 2 to %d", e.Folds, len(t.labelled), most)
		}
		evaluate = func(inputs []record.Quantity) *score.Report { return t.shuffled(inputs, e.Folds) }
	}
	var subsets [][]record.Quantity
	if e.Ablate {
		subsets = ablationSubsets(inputs)
	}
	t.expect((1 + len(subsets)) * max(e.Folds, 1))
	r := evaluate(inputs)
	if e.Ablate {
		for _, subset := range subsets {
			r.Ablation = append(r.Ablation, score.Variant{Inputs: subset, Scores: evaluate(subset).Scores})
		}
		r.Ablation = append(r.Ablation, score.Variant{Inputs: inputs, Scores: r.Scores})
		r.Correlations = t.correlations(inputs)
	}
	return r, nil
}

// EvaluateModel scores a trained model on the labelled rows from a time on,
// which may be zero. Earlier rows serve as their past.
func EvaluateModel(m *Model, rows []Row, room record.Room, from time.Time) (*score.Report, error) {
	d, err := newDataset(rows, room)
	if err != nil {
		return nil, err
	}
	_, scored := d.splitAt(from)
	var s scoring
	s.run(d, m.newFollower(room), scored, &m.info.Habits)
	r := s.report(score.GivenModel, record.Forest, m.Quantities())
	if r.Scored.Rows == 0 {
		return nil, nothingToScore(from, m.Quantities())
	}
	r.Trained = m.info.Trained
	if slices.ContainsFunc(scored, func(row int) bool { return r.Trained.Contains(rows[row].Time) }) {
		r.Optimistic = true
		r.Warn("these rows overlap the period that the model was trained on, so the scores are optimistic; score it on later days")
	}
	if lacking := slices.DeleteFunc(m.Quantities(), d.has); len(lacking) > 0 {
		r.Warn("the rows have no %s, which the model had to impute", score.List(lacking))
	}
	if err := m.fitsInterval(room.Interval); err != nil {
		r.Warn("%s", err)
	}
	return r, nil
}

// EvaluateUntrained scores the mass balance on the labelled rows from a time
// on, which may be zero. Earlier rows serve as its unlabelled past. The
// baselines learn from the earlier labels or, lacking those, the scored ones.
func EvaluateUntrained(rows []Row, room record.Room, from time.Time) (*score.Report, error) {
	d, err := newDataset(rows, room)
	if err != nil {
		return nil, err
	}
	known, scored := d.splitAt(from)
	hindsight := len(known) < minLabels
	if hindsight {
		known = scored
	}
	var s scoring
	s.run(d, newMassBalance(room), scored, new(d.habits(known)))
	inputs := []record.Quantity{record.CO2}
	if s.Rows() == 0 {
		return nil, nothingToScore(from, inputs)
	}
	if d.has(record.AirFlow) {
		inputs = []record.Quantity{record.AirFlow, record.CO2}
	}
	r := s.report(score.Untrained, record.MassBalance, inputs)
	if hindsight {
		r.Warn("the baselines learned from the very head counts that they are scored on, which flatters them")
	}
	return r, nil
}

func nothingToScore(from time.Time, inputs []record.Quantity) error {
	since := ""
	if !from.IsZero() {
		since = " from " + from.Format(time.RFC3339) + " on"
	}
	return fmt.Errorf("no row%s has both a head count and a reading of %s; give rows that do", since, score.List(inputs))
}

// shuffled scores each row with a model that saw the labels of the other folds.
func (t *trainer) shuffled(inputs []record.Quantity, folds int) *score.Report {
	order := rand.New(rand.NewPCG(t.seed, uint64(folds))).Perm(len(t.labelled))
	var s scoring
	for fold := range folds {
		var known, hidden []int
		for i, row := range t.labelled {
			if order[i]%folds == fold {
				hidden = append(hidden, row)
			} else {
				known = append(known, row)
			}
		}
		m := t.fit(inputs, known)
		s.run(t.dataset, m.newFollower(t.room), hidden, &m.info.Habits)
	}
	r := s.report(score.Shuffled, record.Forest, inputs)
	r.Folds, r.Optimistic = folds, true
	r.Warn("shuffled scores are optimistic, as each row's neighbours are in the training set; expect the forward scores on new days")
	return r
}

// ablationSubsets returns CO2 alone and CO2 with each other input, leaving out
// the set of all. Without CO2, it is each input alone.
func ablationSubsets(inputs []record.Quantity) [][]record.Quantity {
	var subsets [][]record.Quantity
	var base []record.Quantity
	if slices.Contains(inputs, record.CO2) {
		base = []record.Quantity{record.CO2}
		subsets = append(subsets, base)
	}
	for _, q := range inputs {
		if q != record.CO2 {
			subsets = append(subsets, append(slices.Clone(base), q))
		}
	}
	return slices.DeleteFunc(subsets, func(subset []record.Quantity) bool { return len(subset) == len(inputs) })
}

func (d *dataset) correlations(inputs []record.Quantity) *score.Correlations {
	values := make([]record.Values, len(d.rows))
	for i, row := range d.rows {
		values[i] = row.Values
	}
	return score.Correlate(append(slices.Clone(inputs), record.People), values)
}

// scoring runs estimators over a dataset and keeps their score.
type scoring struct {
	score.Contest
	skipped int
}

func (s *scoring) run(d *dataset, estimator *follower, scored []int, habits *score.Habits) {
	next := 0
	for _, row := range scored {
		for ; next < row; next++ {
			estimator.observe(instantOf(d.rows[next].Time), d.rows[next].Values)
		}
		next++
		if e, ok := estimator.Next(d.rows[row].Time, d.rows[row].Values); ok {
			s.Add(d.label(row), e.Occupancy.Count, habits)
		} else {
			s.skipped++
		}
	}
}

func (s *scoring) report(method score.Method, model record.Model, inputs []record.Quantity) *score.Report {
	r := s.Report(method, model, inputs)
	r.Skipped = s.skipped
	if r.Skipped > 0 {
		r.Warn("%d labelled rows had nothing to estimate from, and were not scored", r.Skipped)
	}
	return r
}

// warnOfThinLabels points out labels that teach or prove too little.
func (d *dataset) warnOfThinLabels(r *score.Report) {
	if !slices.ContainsFunc(d.labelled, func(row int) bool { return d.label(row).Count == 0 }) {
		r.Warn("no head count is 0, so the model will never call the room empty; label some nights as well")
	}
	if span := r.Scored.To.Sub(r.Scored.From) + d.room.Interval; span < 23*time.Hour {
		r.Warn("the scores rest on less than a day, so they say little; label more days")
	}
}
