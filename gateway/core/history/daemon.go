package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/backup"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/socket"
	"roomgate/ordering"
	"roomgate/store"
)

// Query selects history. An empty room is all, and a zero time is open.
type Query struct {
	Room         record.ID
	From, Before time.Time
	// Estimates has rows carry theirs.
	Estimates bool
	// Rooms are the configured ones, whose former ids the store may not have seen
	// yet. A daemon that runs must have.
	Rooms []record.Room `json:"-"`
}

// Row is the last word on one room and slot: what was measured or stood, and
// the head count if a label covers it.
type Row struct {
	Room   record.ID
	Time   time.Time
	Values record.Values
	// Repeated are those of the values that an earlier row has had.
	Repeated  []record.Quantity `json:",omitempty"`
	Occupancy *record.Occupancy `json:",omitempty"`
}

const (
	rowsMethod   socket.Method[Query, Row]                  = "history"
	joinedMethod socket.Method[Query, ordering.Transaction] = "joined"
	labelMethod  socket.Method[Label, struct{}]             = "label"
)

// OpenStore opens the store of a state folder, and logs damage as it is found.
func OpenStore(stateDir string, mode store.Mode, log *slog.Logger) (*store.Store, error) {
	if err := backup.CheckWhole(stateDir); err != nil {
		return nil, err
	}
	return openStore(storePath(stateDir), mode, log)
}

// OpenScratch returns an empty store that leaves nothing behind.
func OpenScratch(log *slog.Logger) (*store.Store, error) {
	dir, err := os.MkdirTemp("", "roomgate-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder with room for the temp store", err)
	}
	st, err := OpenStore(dir, store.Scratch, log)
	return st, cmp.Or(err, os.RemoveAll(dir))
}

func openStore(path string, mode store.Mode, log *slog.Logger) (*store.Store, error) {
	var throttle logs.Throttle
	return store.Open(path, mode, func(err error) {
		throttle.Warn(log, "skipped a damaged entry of the store; the card may be failing", err)
	})
}

func storePath(stateDir string) string { return filepath.Join(stateDir, StoreFile) }

// Serve has the daemon answer for its store.
func Serve(server *socket.Server, st *store.Store, addLabel func(context.Context, Label) error) {
	serveSummaries(server, readerOf(st))
	rowsMethod.Handle(server, func(ctx context.Context, query Query, send func(Row) error) error {
		return readRows(ctx, st, query, send)
	})
	joinedMethod.Handle(server, func(_ context.Context, query Query, send func(ordering.Transaction) error) error {
		return readJoined(st, query.Room, query.From, query.Before, send)
	})
	labelMethod.Handle(server, func(ctx context.Context, label Label, _ func(struct{}) error) error {
		return addLabel(ctx, label)
	})
}

// Rows calls visit with the selected history, in order of time.
func Rows(ctx context.Context, stateDir string, query Query, log *slog.Logger, visit func(Row) error) error {
	if err := checkRenamed(ctx, stateDir, query.Rooms); err != nil {
		return err
	}
	if err := rowsMethod.Call(ctx, stateDir, query, visit); !errors.Is(err, socket.ErrNotRunning) {
		return err
	}
	return withStore(storePath(stateDir), store.ReadOnly, log, func(st *store.Store) error { return readRows(ctx, st, query, visit) }, query.Rooms...)
}

// Joined is like Rows, for the values' stamps and delays.
func Joined(ctx context.Context, stateDir string, query Query, log *slog.Logger, visit func(ordering.Transaction) error) error {
	if err := checkRenamed(ctx, stateDir, query.Rooms); err != nil {
		return err
	}
	if err := joinedMethod.Call(ctx, stateDir, query, visit); !errors.Is(err, socket.ErrNotRunning) {
		return err
	}
	return withStore(storePath(stateDir), store.ReadOnly, log, func(st *store.Store) error {
		return readJoined(st, query.Room, query.From, query.Before, func(tx ordering.Transaction) error {
			return cmp.Or(ctx.Err(), visit(tx))
		})
	}, query.Rooms...)
}

// AddLabel returns once the label is on disk. The rooms are as in a [Query].
func AddLabel(ctx context.Context, stateDir string, label Label, log *slog.Logger, rooms ...record.Room) error {
	if err := labelMethod.Call(ctx, stateDir, label, nil); !errors.Is(err, socket.ErrNotRunning) {
		return err
	}
	return withStore(storePath(stateDir), store.Durable, log, func(st *store.Store) error {
		Stage(st.Writer(), label)
		return st.Writer().Commit()
	}, rooms...)
}

// withStore never creates the store.
func withStore(path string, mode store.Mode, log *slog.Logger, use func(*store.Store) error, rooms ...record.Room) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s holds no history: nothing has run there yet, or --config names another folder", filepath.Dir(path))
	}
	st, err := openStore(path, mode, log)
	if err != nil {
		return err
	}
	err = store.Guard(func() error {
		Rename(st, rooms)
		return use(st)
	})
	return errors.Join(err, st.Close())
}

func readRows(ctx context.Context, st *store.Store, query Query, visit func(Row) error) error {
	labels, err := Labels(st)
	if err != nil {
		return err
	}
	byRoom := map[record.ID][]Label{}
	for _, label := range labels {
		byRoom[label.Room] = append(byRoom[label.Room], label)
	}
	return Records(st, query.Room, query.From, query.Before, func(rec *record.Transaction) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		row := Row{Room: rec.Room, Time: rec.Time, Values: withHeadCount(byRoom[rec.Room], rec.Time, slices.Clone(rec.Values)), Repeated: append([]record.Quantity(nil), rec.Repeated...)}
		if query.Estimates {
			row.Occupancy = rec.Occupancy
		}
		return visit(row)
	})
}
