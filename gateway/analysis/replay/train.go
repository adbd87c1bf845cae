package replay

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// TrainOptions are what Train takes.
type TrainOptions struct {
	Options
	labelledOptions
	// Out is the model's path. For a room of the gateway's history, empty is
	// ROOM.model among the gateway's models.
	Out string
}

// trained is the JSON of `roomgate train`: fields may be added, never changed.
type trained struct {
	File     string            `json:"file"`
	Bytes    int               `json:"bytes"`
	Room     record.ID         `json:"room"`
	Inputs   []record.Quantity `json:"inputs"`
	Interval float64           `json:"interval_s"`
	Seed     uint64            `json:"seed"`
	Trained  score.Period      `json:"trained"`
	Report   *score.Report     `json:"report"`
}

// Train learns a model for one room, writes it, and says how good it is.
func Train(ctx context.Context, o TrainOptions) error {
	if o.Out == "" && len(o.Files) > 0 {
		return cli.Usagef("say where the model goes, such as --out lab.model")
	}
	if err := refuseToOverwrite(o.Out, append([]string{o.timetable}, o.Files...)); err != nil {
		return err
	}
	d, err := o.load(ctx, o.Options)
	if err != nil {
		return err
	}
	model, err := interruptible(ctx, func() (*occupancy.Model, error) { return occupancy.Train(d.rows, o.training(o.Options, d)) })
	if err != nil {
		return err
	}
	path, name := o.Out, filepath.Base(o.Out)
	if path == "" {
		name = string(d.id) + ".model"
		path = filepath.Join(d.config.Gateway.ModelDir(), name)
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	encoded, info := model.Encode(), model.Info()
	if err := cmp.Or(err, writeAtomically(path, encoded)); err != nil {
		return fmt.Errorf("write the model: %w", err)
	}
	if o.JSON {
		return cli.WriteJSON(o.Stdout, trained{path, len(encoded), d.id, model.Quantities(), info.Interval.Seconds(), info.Seed, info.Trained, info.Report})
	}
	if info.Report != nil {
		err = info.Report.WriteText(o.Stdout)
	}
	fmt.Fprintf(o.Stdout, "\nWrote %s (%d KiB), trained on all %s.\n", path, (len(encoded)+1023)/1024, info.Trained)
	fmt.Fprintf(o.Stdout, "With it in %s, set model = %q in the room's [[room]] table, and reload.\n", d.config.Gateway.ModelDir(), name)
	return err
}
