package replay

import (
	"cmp"
	"context"
	"fmt"

	"roomgate/drivers/all"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/text"
)

// ExportOptions are what Export takes, as a person writes them. Each may be empty.
type ExportOptions struct {
	Options
	Room     string
	From, To string
}

// Export writes the gateway's history and labels as a long CSV file.
func Export(ctx context.Context, o ExportOptions) error {
	cfg, err := config.Load(o.Config, all.Drivers())
	if err != nil {
		return err
	}
	from, fromErr := parseTime("--from", o.From, cfg.Gateway.Timezone)
	to, toErr := parseTime("--to", o.To, cfg.Gateway.Timezone)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	out, rows := trend.NewWriter(o.Stdout), 0
	query := history.Query{Room: record.ID(o.Room), From: from, Before: to}
	err = history.Rows(ctx, cfg.Gateway.StateDir, query, logs.New(o.Stderr), func(row history.Row) (err error) {
		rows++
		for _, v := range row.Values {
			err = cmp.Or(err, out.Write(row.Time, row.Room, v.Quantity, v.Number))
		}
		return err
	})
	if err == nil && rows == 0 && o.Room != "" {
		_, err = findRoom(cfg, query.Room) // A room that is gone may still have history.
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(o.Stderr, "exported", text.Count(rows, "transaction"))
	return out.Flush()
}
