package replay

import (
	"context"
	"fmt"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// EvaluateOptions are what Evaluate takes. With neither Model nor Untrained,
// it trains on the earlier days and scores the later ones.
type EvaluateOptions struct {
	Options
	labelledOptions
	// Model is the path of a model to score.
	Model string
	// Untrained scores the mass balance.
	Untrained bool
	// From is the time from which to score those two, as a person writes it.
	From string
	// Folds, unless zero, asks for shuffled cross-validation.
	Folds int
	// Ablate also scores with fewer inputs.
	Ablate bool
}

// Evaluate scores an estimator against head counts, beside two baselines.
func Evaluate(ctx context.Context, o EvaluateOptions) error {
	if err := o.check(); err != nil {
		return err
	}
	model, err := o.loadModel(o.Model)
	if err != nil {
		return err
	}
	d, err := o.load(ctx, o.Options)
	if err != nil {
		return err
	}
	from, err := parseTime("--from", o.From, d.room.Timezone)
	if err != nil {
		return err
	}
	if o.Untrained && o.volume == 0 && d.room.Volume == record.DefaultVolume {
		fmt.Fprintf(o.Stderr, "note: the room is taken to hold %g m3; give its own with --volume\n", record.DefaultVolume)
	}
	report, err := interruptible(ctx, func() (*score.Report, error) {
		switch {
		case model != nil:
			return occupancy.EvaluateModel(model, d.rows, d.room, from)
		case o.Untrained:
			return occupancy.EvaluateUntrained(d.rows, d.room, from)
		}
		return occupancy.Evaluate(d.rows, occupancy.Evaluation{Training: o.training(o.Options, d), Folds: o.Folds, Ablate: o.Ablate})
	})
	switch {
	case err != nil:
		return err
	case o.JSON:
		return cli.WriteJSON(o.Stdout, report)
	}
	return report.WriteText(o.Stdout)
}

func (o EvaluateOptions) check() error {
	switch given := o.Model != "" || o.Untrained; {
	case o.Model != "" && o.Untrained:
		return cli.Usagef("--model and --untrained name two estimators; give one")
	case given && (o.Folds != 0 || o.Ablate):
		return cli.Usagef("--folds and --ablate train models of their own; leave out --model and --untrained")
	case !given && o.From != "":
		return cli.Usagef("--from goes with --model or --untrained; without them the last 30 %% of the days are scored")
	case o.Folds > occupancy.MaxFolds:
		return cli.Usagef("--folds can be %d at most", occupancy.MaxFolds)
	}
	return nil
}
