package training

import (
	"cmp"
	"context"
	"io"
	"log/slog"

	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
)

// Export writes the gateway's history and labels as a long CSV file, and
// returns the number of transactions.
func Export(ctx context.Context, cfg *config.Config, query history.Query, w io.Writer, log *slog.Logger) (rows int, err error) {
	out := trend.NewWriter(w)
	err = history.Rows(ctx, cfg.Gateway.StateDir, query, log, func(row history.Row) (err error) {
		rows++
		for _, v := range row.Values {
			err = cmp.Or(err, out.Write(row.Time, row.Room, v.Quantity, v.Number))
		}
		return err
	})
	if err == nil && rows == 0 && query.Room != "" {
		_, err = findRoom(cfg, query.Room) // A room that is gone may still have history.
	}
	if err != nil {
		return 0, err
	}
	return rows, out.Flush()
}
