package occupancy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"roomgate/gateway/core/occupancy/forest"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
)

// Training says how to train.
type Training struct {
	// Room needs its Interval. The inputs are the quantities in the rows; if
	// Room.Quantities is set, only those among them.
	Room record.Room
	Seed uint64
	// Progress, if set, is called on the caller's goroutine as trees grow. The
	// last call has done equal to total.
	Progress func(done, total int)
}

const (
	// maxSamples bounds training time; more labelled rows are thinned evenly.
	maxSamples = 12_000
	// leafSpan is the least labelled time in a leaf. Rows that close together
	// are one observation, however many there are.
	leafSpan = 25 * time.Minute
)

// Train learns a model from all labelled rows of one room, given in order.
// Unlabelled rows serve as their past. The model records how one trained on
// the first 70 % of the days scored on the rest.
func Train(rows []Row, t Training) (*Model, error) {
	tr, err := newTrainer(rows, t)
	if err != nil {
		return nil, err
	}
	tr.total = 2 * forest.Trees
	report := tr.forward(tr.inputs)
	m := tr.fit(tr.inputs, tr.labelled)
	m.info.Report = report
	if m.contradictsBalance() {
		report.Warn("the head counts are %g times what the CO2 shows, so the model goes by the counts alone; check the room's volume, and that the counts are of this room", m.info.Scale)
	}
	return m, nil
}

// trainer fits models to parts of a dataset.
type trainer struct {
	*dataset
	Training
	inputs []record.Quantity
	// done and total count trees.
	done, total int
}

// newTrainer keeps only the labels that a model can learn from.
func newTrainer(rows []Row, t Training) (*trainer, error) {
	d, err := newDataset(rows, t.Room)
	if err != nil {
		return nil, err
	}
	inputs := d.chooseInputs()
	if len(inputs) == 0 {
		return nil, errors.New("the rows with a head count have no readings to learn from; add co2 for the same times, and check the time zone of the counts")
	}
	d.labelled = slices.DeleteFunc(d.labelled, func(i int) bool {
		return !slices.ContainsFunc(rows[i].Values, func(v record.Value) bool { return slices.Contains(inputs, v.Quantity) })
	})
	if len(d.labelled) < minLabels {
		return nil, fmt.Errorf("training needs %d rows with both a head count and readings, and has %d; label more, best a few whole days",
			minLabels, len(d.labelled))
	}
	first := d.label(d.labelled[0]).Count
	if !slices.ContainsFunc(d.labelled, func(i int) bool { return d.label(i).Count != first }) {
		return nil, fmt.Errorf("every head count is %d, so there is nothing to tell apart; label times when the room is empty and times when it is in use", first)
	}
	return &trainer{dataset: d, Training: t, inputs: inputs}, nil
}

func (t *trainer) treeGrown() {
	t.done++
	if t.Progress != nil {
		t.Progress(t.done, t.total)
	}
}

// fit learns from the labels of the given rows only.
func (t *trainer) fit(quantities []record.Quantity, labelled []int) *Model {
	if kept := slices.DeleteFunc(slices.Clone(labelled), func(row int) bool { _, ok := t.rows[row].Lesson(); return !ok }); len(kept) > 0 {
		labelled = kept
	}
	info := Info{Interval: t.room.Interval, Seed: t.Seed, Habits: t.habits(labelled)}
	if t.room.ID != record.UnnamedRoom {
		info.Room = t.room.ID
	}
	for _, row := range labelled {
		info.Trained.Add(t.rows[row].Time.In(t.room.Timezone))
	}
	sampled := thin(labelled, maxSamples)
	for _, q := range quantities {
		info.Inputs = append(info.Inputs, Input{q, median(t.readings(q, sampled))})
	}
	samples, scale := t.samples(info.Inputs, sampled)
	info.Scale = math.Round(scale*100) / 100
	return &Model{info, forest.Grow(samples, forest.Options{
		Seed:    t.Seed,
		MinLeaf: min(max(int(leafSpan.Hours()/t.spacing(sampled).Hours()+0.5), 2), len(sampled)/50),
		Allowed: allowedSources(quantities, t.stuck(quantities, sampled)),
		Grown:   t.treeGrown,
	})}
}

func thin(rows []int, most int) []int {
	if len(rows) <= most {
		return rows
	}
	kept := make([]int, most)
	for i := range kept {
		kept[i] = rows[int64(i)*int64(len(rows))/int64(most)]
	}
	return kept
}

// spacing is the usual time from one of the rows to the next. Head counts may
// be much rarer than readings.
func (d *dataset) spacing(rows []int) time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(rows); i++ {
		gaps = append(gaps, d.rows[rows[i]].Time.Sub(d.rows[rows[i-1]].Time))
	}
	return max(median(gaps), d.room.Interval)
}

// stuck returns the quantities that never change in the rows.
func (d *dataset) stuck(quantities []record.Quantity, rows []int) []record.Quantity {
	return slices.DeleteFunc(slices.Clone(quantities), func(q record.Quantity) bool {
		return len(slices.Compact(d.readings(q, rows))) > 1
	})
}

func (d *dataset) readings(q record.Quantity, rows []int) (values []float64) {
	for _, row := range rows {
		if value, ok := reading(d.rows[row].Values, q); ok {
			values = append(values, value)
		}
	}
	return values
}

// median sorts the values. That of none is zero.
func median[N float64 | time.Duration](values []N) N {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// samples follows the room as an estimator would, and takes the features at
// the wanted rows. It also returns their head counts over the filter's.
func (d *dataset) samples(inputs []Input, wanted []int) (forest.Samples, float64) {
	h, f := newHistory(d.room, quantitiesOf(inputs)), features{inputs: inputs}
	f.compute(&h, 0)
	s := forest.Samples{Sources: slices.Clone(f.sources), Features: make([][]float32, len(f.values))}
	for i := range s.Features {
		s.Features[i] = make([]float32, len(wanted))
	}
	var perHead trainedScale
	next, hours := 0, min(d.spacing(wanted).Hours(), 1)
	for sample, row := range wanted {
		for ; next <= row; next++ {
			h.take(d.rows[next])
		}
		f.compute(&h, instantOf(d.rows[row].Time))
		for i, value := range f.values {
			s.Features[i][sample] = value
		}
		people, _ := d.rows[row].Lesson()
		s.Counts = append(s.Counts, uint16(math.Round(min(people, maxCount))))
		if h.recent(&h.traces[co2Trace], instantOf(d.rows[row].Time)) {
			perHead.add(people, &h.filter.Belief, hours)
		}
	}
	return s, perHead.factor()
}

// allowedSources hides inputs from some trees, so that there are always trees
// to go on with when a sensor fails. It hides stuck inputs from all: a tree that
// tries only those stops growing, and votes for the commonest class.
func allowedSources(inputs, stuck []record.Quantity) func(int, *rand.Rand) forest.Sources {
	co2 := slices.Index(inputs, record.CO2)
	if slices.Contains(stuck, record.CO2) {
		co2 = -1
	}
	return func(tree int, random *rand.Rand) forest.Sources {
		allowed := clockSource
		switch {
		case tree%12 == 11:
			return clockSource
		case tree%4 == 0 && co2 >= 0:
			return clockSource | inputSource(co2)
		case tree%4 == 1:
			allowed = 0 // Without the clock, a holiday does not mislead it.
		}
		for i, q := range inputs {
			if i == co2 || !slices.Contains(stuck, q) && random.Float64() < 0.8 {
				allowed |= inputSource(i)
			}
		}
		return cmp.Or(allowed, clockSource)
	}
}

// forward trains on the first 70 % of the days and scores the rest. It points
// out labels and readings that teach or prove too little.
func (t *trainer) forward(inputs []record.Quantity) *score.Report {
	past, future := t.splitForward()
	m := t.fit(inputs, past)
	var c score.Contest
	t.run(&c, m.NewEstimator(t.room), future, &m.info.Habits)
	r := c.Report(score.Forward, record.Forest, inputs)
	r.Trained = m.info.Trained
	t.compareUntrained(r, future, &m.info.Habits)
	if !slices.ContainsFunc(t.labelled, func(row int) bool { return t.label(row).Count == 0 }) {
		r.Warn("no head count is 0, so the model will never call the room empty; label some nights as well")
	}
	if span := r.Scored.To.Sub(r.Scored.From) + t.room.Interval; span < 23*time.Hour {
		r.Warn("the scores rest on less than a day, so they say little; label more days")
	}
	if stuck := t.stuck(inputs, t.labelled); len(stuck) > 0 {
		r.Warn("the readings of %s never change, so the model ignores them; check the sensor, or the column", score.List(stuck))
	}
	return r
}
