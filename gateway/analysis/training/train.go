package training

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// Trained is the JSON of `roomgate train`: fields may be added, never changed.
type Trained struct {
	File     string            `json:"file"`
	Bytes    int               `json:"bytes"`
	Room     record.ID         `json:"room"`
	Inputs   []record.Quantity `json:"inputs"`
	Interval float64           `json:"interval_s"`
	Seed     uint64            `json:"seed"`
	Trained  score.Period      `json:"trained"`
	Report   *score.Report     `json:"report"`
}

// Train learns a model and writes it to a path, or if that is empty to
// ROOM.model among the gateway's models.
func Train(ctx context.Context, o Options, path string) (*Trained, error) {
	if err := refuseToOverwrite(path, append([]string{o.Timetable}, o.Files...)); err != nil {
		return nil, err
	}
	d, err := o.load(ctx)
	if err != nil {
		return nil, err
	}
	model, err := cli.Interruptible(ctx, func() (*occupancy.Model, error) { return occupancy.Train(d.rows, o.training(d)) })
	if err != nil {
		return nil, err
	}
	if path == "" {
		path = filepath.Join(o.Config.Gateway.ModelDir(), string(d.room.ID)+".model")
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	encoded, info := model.Encode(), model.Info()
	if err := cmp.Or(err, writeAtomically(path, encoded)); err != nil {
		return nil, fmt.Errorf("write the model: %w", err)
	}
	return &Trained{path, len(encoded), d.room.ID, model.Quantities(), info.Interval.Seconds(), info.Seed, info.Trained, info.Report}, nil
}

func (o Options) training(d *dataset) occupancy.Training {
	return occupancy.Training{Room: d.room, Seed: o.Seed, Progress: cli.Progress(o.Notes, "Training")}
}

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
