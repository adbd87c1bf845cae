package training

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// ErrOutsideHistory is for a label of a time that the gateway does not keep.
var ErrOutsideHistory = errors.New("further off than the gateway's history")

// HeadCount is how many people are in a room for a time.
type HeadCount struct {
	Room   record.ID
	People int
	// From is now if zero, and For is one slot if nil.
	From time.Time
	For  *time.Duration
}

// Label gives the gateway a head count, whether it runs or not.
func Label(ctx context.Context, cfg *config.Config, count HeadCount, log *slog.Logger) (label history.Label, err error) {
	room, err := findRoom(cfg, count.Room)
	if err != nil {
		return label, err
	}
	start, length := count.From, *cmp.Or(count.For, &room.Interval)
	if start.IsZero() {
		// Like a reading, it begins with the nearest slot.
		nearest := time.Now().Add(room.Interval / 2).UnixNano()
		start = time.Unix(0, nearest-nearest%int64(room.Interval))
	}
	label = history.Label{Room: room.ID, Start: start, End: start.Add(length), People: count.People}
	switch kept := cfg.Gateway.History; {
	case length == 0 || length > kept:
		return label, cli.Usagef("--for must be more than 0, and at most the gateway's history of %v", kept)
	case time.Since(label.End) > kept || time.Until(start) > kept:
		return label, fmt.Errorf("%w of %v", ErrOutsideHistory, kept)
	}
	return label, history.AddLabel(ctx, cfg.Gateway.StateDir, label, log)
}
