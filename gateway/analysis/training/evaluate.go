package training

import (
	"context"
	"fmt"
	"time"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// Evaluation says what to score. With neither Model nor Untrained, a model is
// trained on the earlier days and scored on the later ones.
type Evaluation struct {
	Model *occupancy.Model
	// Untrained scores the mass balance.
	Untrained bool
	// From is the time from which to score those two.
	From time.Time
	// Folds, unless zero, asks for shuffled cross-validation.
	Folds int
	// Ablate also scores with fewer inputs.
	Ablate bool
}

// Evaluate scores an estimator against head counts, beside two baselines.
func Evaluate(ctx context.Context, o Options, e Evaluation) (*score.Report, error) {
	d, err := o.load(ctx)
	if err != nil {
		return nil, err
	}
	if e.Untrained && o.Volume == 0 && d.room.Volume == record.DefaultVolume {
		fmt.Fprintf(o.Notes, "note: the room is taken to hold %g m3; give its own with --volume\n", record.DefaultVolume)
	}
	return cli.Interruptible(ctx, func() (*score.Report, error) {
		switch {
		case e.Model != nil:
			return occupancy.EvaluateModel(e.Model, d.rows, d.room, e.From)
		case e.Untrained:
			return occupancy.EvaluateUntrained(d.rows, d.room, e.From)
		}
		return occupancy.Evaluate(d.rows, occupancy.Evaluation{Training: o.training(d), Folds: e.Folds, Ablate: e.Ablate})
	})
}
