// Package score measures estimates against head counts, beside the baselines
// that an estimator has to beat, and reports the result.
package score

import (
	"math"

	"roomgate/gateway/model/record"
)

// Scores is how well estimates matched the head counts.
type Scores struct {
	// Accuracy is the share of estimates in the right class.
	Accuracy float64 `json:"accuracy"`
	// MacroF1 is the mean F1 of the classes that occur in the head counts.
	MacroF1 float64 `json:"macro_f1"`
	// CountError is the mean absolute error, in people.
	CountError float64 `json:"count_error"`
	// OccupiedAccuracy is the share that is right about occupied or not.
	OccupiedAccuracy float64 `json:"occupied_accuracy"`
	// Confusion has a row for each true class, a column for each estimated one.
	Confusion [record.Classes][record.Classes]int `json:"confusion"`
}

// Tally collects estimates. The zero value is empty.
type Tally struct {
	rows      int
	peopleOff int64
	confusion [record.Classes][record.Classes]int
}

// Add records one estimate.
func (t *Tally) Add(actual, estimated int) {
	t.rows++
	t.peopleOff += int64(max(actual-estimated, estimated-actual))
	t.confusion[record.ClassOf(actual)][record.ClassOf(estimated)]++
}

// Scores returns the scores so far, to four decimals.
func (t *Tally) Scores() Scores {
	if t.rows == 0 {
		return Scores{}
	}
	var right, rightPresence, classes int
	var sumF1 float64
	for class, row := range t.confusion {
		var actual, estimated int
		for other, n := range row {
			actual += n
			estimated += t.confusion[other][class]
			if (class == 0) == (other == 0) {
				rightPresence += n
			}
		}
		right += row[class]
		if actual > 0 {
			classes++
			sumF1 += 2 * float64(row[class]) / float64(actual+estimated)
		}
	}
	return Scores{
		Accuracy:         ratio(float64(right), t.rows),
		MacroF1:          ratio(sumF1, classes),
		CountError:       ratio(float64(t.peopleOff), t.rows),
		OccupiedAccuracy: ratio(float64(rightPresence), t.rows),
		Confusion:        t.confusion,
	}
}

func ratio(sum float64, n int) float64 { return math.Round(sum/float64(n)*1e4) / 1e4 }
