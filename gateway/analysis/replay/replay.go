package replay

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
)

// ReplayOptions are what Replay takes.
type ReplayOptions struct {
	Options
	sourceOptions
	// Model is the path of a model for every room.
	Model string
	// Buffer is the readings held in memory; zero is the configuration's.
	Buffer int
	// Publish also sends the records to the configuration's uplinks.
	Publish bool
}

// Replay runs files through the pipeline, and prints a record a line.
func Replay(ctx context.Context, o ReplayOptions) error {
	if len(o.Files) == 0 {
		return cli.Usagef("name a CSV file to replay")
	}
	cfg, err := o.settings(o.Options, o.Publish)
	if err != nil {
		return err
	}
	if o.Publish && len(cfg.Uplinks) == 0 {
		return cli.Usagef("--publish needs an [[uplink]] in the configuration")
	}
	model, err := o.loadModel(o.Model)
	if err != nil {
		return err
	}
	r, err := o.read(o.Options, cfg)
	if err != nil {
		return err
	}
	r.setup.Ordering.Buffer = cmp.Or(o.Buffer, r.setup.Ordering.Buffer)
	r.useModel(o.Options, model)
	run := r.play
	if o.Publish {
		run = r.publishTo(cfg)
	} else {
		r.setup.Epoch = r.epoch()
	}
	return r.print(ctx, o.Options, run)
}

// loadModel also joins files at the model's interval, unless a flag has set one.
func (s *sourceOptions) loadModel(path string) (*occupancy.Model, error) {
	if path == "" {
		return nil, nil
	}
	model, err := occupancy.Load(path)
	if err == nil && len(s.Files) > 0 {
		s.interval = cmp.Or(s.interval, model.Info().Interval)
	}
	return model, err
}

// useModel gives every room the model, unless that is nil.
func (r *recording) useModel(o Options, model *occupancy.Model) {
	for i := 0; model != nil && i < len(r.setup.Rooms); i++ {
		room := r.setup.Rooms[i]
		if err := model.Fits(room); err != nil {
			fmt.Fprintf(o.Stderr, "warning: %s: %v; it is used all the same, and what it lacks is imputed\n", room.ID, err)
		}
		r.setup.Models[room.ID] = model
	}
}

// summary is the JSON that `replay --json` ends its notes with.
type summary struct {
	Transactions int `json:"transactions"`
	// Whole counts those that lacked nothing at first.
	Whole     int             `json:"whole"`
	Late      int             `json:"late"`
	Revisions int             `json:"revisions"`
	BadRows   int             `json:"bad_rows"`
	Counters  record.Counters `json:"counters"`
}

func (s *summary) add(rec *record.Transaction) {
	if rec.Rev > 0 {
		s.Revisions++
		return
	}
	s.Transactions++
	if rec.Late {
		s.Late++
	}
	if len(rec.Missing) == 0 {
		s.Whole++
	}
}

func (r *recording) print(ctx context.Context, o Options, run func(context.Context, *pipeline.Pipeline) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	out := bufio.NewWriterSize(o.Stdout, 64<<10)
	sum := summary{BadRows: r.report.BadRows}
	r.setup.OnRecord = func(rec *record.Transaction) {
		sum.add(rec)
		if _, err := out.Write(append(rec.AppendJSON(out.AvailableBuffer()), '\n')); err != nil {
			stop() // Flush has the error.
		}
	}
	return r.withPipeline(func(p *pipeline.Pipeline) error {
		failed := run(ctx, p)
		if err := cmp.Or(out.Flush(), failed); err != nil {
			return err
		}
		snapshot := p.Snapshot()
		r.warnOfRefused(o, snapshot)
		sum.Counters = record.Counters(snapshot.Counters())
		if o.JSON {
			return json.NewEncoder(o.Stderr).Encode(sum)
		}
		_, err := fmt.Fprintf(o.Stderr, "%s (%d whole, %d late) and %s from %s: %s\n", text.Count(sum.Transactions, "transaction"),
			sum.Whole, sum.Late, text.Count(sum.Revisions, "revision"), text.Count(r.count, "reading"), sum.Counters)
		return err
	})
}
