package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/cmd/roomgate-fog/internal/site"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/tomlfile"
)

// PostgresOptions is the [postgres] table.
type PostgresOptions struct {
	URL      string
	Password tomlfile.Secret
	Schema   string
}

type postgres struct {
	PostgresOptions
	conn *pgx.Conn
	pace sink.Pacer
	// rooms is what the table of that name should say, and stored what it was last told.
	rooms, stored map[site.Key]site.State
	roomsChanged  bool
	// outdated says why the views are still those of an earlier version, as of lastLook.
	outdated error
	lastLook time.Time
}

// NewPostgres returns a sink that keeps one row for each room and time. Any
// number of them may write to one database.
func NewPostgres(options PostgresOptions) sink.Sink {
	return &postgres{PostgresOptions: options, stored: map[site.Key]site.State{}}
}

func (*postgres) Name() string { return "postgres" }

func (p *postgres) Close() {
	if p.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = p.conn.Close(ctx)
		p.conn = nil
	}
}

func (p *postgres) Write(ctx context.Context, batch []sink.Record) (done int, refused []sink.Refusal, err error) {
	err = p.prepare(ctx)
	if err == nil {
		err = p.storeRooms(ctx)
	}
	if err == nil {
		done, err = sink.InParts(ctx, &p.pace, batch, p.commit, func(r sink.Record, err error) { refused = append(refused, sink.Refusal{Record: r, Reason: err}) }, postgresRefuses)
	}
	if err != nil {
		p.Close()
		err = fmt.Errorf("%s; %s", oneLine(err.Error()), postgresFix(err))
	}
	return done, refused, err
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// postgresRefuses picks out bad data, a constraint, a limit on size, and a trigger's exception.
func postgresRefuses(err error) bool {
	class, _ := sqlState(err)
	return slices.Contains([]string{"22", "23", "54", "P0"}, class)
}

const (
	// A connection that dies unseen by the server must not keep its rows locked.
	limitIdling = `SELECT set_config('idle_in_transaction_session_timeout', $1, true)`
	insertRow   = `INSERT INTO transactions (gateway, room, time, building, floor, rev, epoch, seq, synced, people, occupied, measured, record)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (gateway, room, time) DO NOTHING`
	whereKey  = ` WHERE gateway = $1 AND room = $2 AND time = $3`
	selectRow = `SELECT record FROM transactions` + whereKey + ` FOR UPDATE`
	updateRow = `UPDATE transactions SET (building, floor, rev, epoch, seq, synced, people, occupied, measured, record)
		= ($4, $5, $6, $7, $8, $9, $10, $11, $12, $13)` + whereKey
)

// commit takes two round trips, and one more if some rows are there already.
func (p *postgres) commit(ctx context.Context, batch []sink.Record) error {
	var last pgx.Batch
	rivals, err := p.insert(ctx, batch)
	if err == nil && len(rivals) > 0 {
		err = p.revise(ctx, rivals, &last)
	}
	if err == nil {
		last.Queue("COMMIT")
		err = p.conn.SendBatch(ctx, &last).Close()
	}
	// After any other error the connection is closed.
	if postgresRefuses(err) {
		if _, err := p.conn.Exec(ctx, "ROLLBACK"); err != nil {
			return err
		}
	}
	return err
}

// insert begins a transaction, adds the rows, and returns the records whose row was there.
func (p *postgres) insert(ctx context.Context, batch []sink.Record) (rivals []sink.Record, err error) {
	var statements pgx.Batch
	statements.Queue("BEGIN")
	statements.Queue(limitIdling, fmt.Sprint(p.pace.Timeout().Milliseconds()))
	listed := map[site.Key]bool{}
	for _, r := range batch {
		if room := (site.Key{Gateway: r.Gateway, Room: r.Room}); !listed[room] {
			listed[room] = true
			p.queueNewRoom(&statements, room)
		}
		statements.Queue(insertRow, columns(r)...).Exec(func(done pgconn.CommandTag) error {
			if done.RowsAffected() == 0 {
				rivals = append(rivals, r)
			}
			return nil
		})
	}
	err = p.conn.SendBatch(ctx, &statements).Close()
	return rivals, err
}

// revise reads and locks the rivals' rows, and queues an update for each that they change.
func (p *postgres) revise(ctx context.Context, rivals []sink.Record, updates *pgx.Batch) error {
	type rowKey struct {
		gateway, room record.ID
		micros        int64
	}
	byRow := map[rowKey][]sink.Record{}
	var reads pgx.Batch
	for _, r := range rivals {
		key := rowKey{r.Gateway, r.Room, r.Time.UnixMicro()}
		if byRow[key] = append(byRow[key], r); len(byRow[key]) > 1 {
			continue
		}
		reads.Queue(selectRow, r.Gateway, r.Room, r.Time).Query(func(rows pgx.Rows) error {
			var stored []byte
			// There is no row if a trigger has dropped it.
			_, err := pgx.ForEachRow(rows, []any{&stored}, func() error {
				if winner, changed := decide(stored, byRow[key]); changed {
					updates.Queue(updateRow, columns(winner)...)
				}
				return nil
			})
			return err
		})
	}
	return p.conn.SendBatch(ctx, &reads).Close()
}

// decide returns what stands once each of the rivals has met the stored record.
func decide(stored []byte, rivals []sink.Record) (winner sink.Record, changed bool) {
	if json.Unmarshal(stored, &winner.Transaction) != nil { // What is no record gives way.
		winner, changed = rivals[0], true
	}
	for _, r := range rivals {
		switch stands, outcome := site.Revise(winner.Transaction, r.Transaction); outcome {
		case site.Replaced:
			winner, changed = r, true
		case site.Merged:
			winner, changed = sink.Record{Transaction: stands, JSON: stands.AppendJSON(nil)}, true
		}
	}
	return winner, changed
}

func columns(r sink.Record) []any {
	var people *int
	var occupied *bool
	if o := r.Occupancy; o != nil {
		people, occupied = &o.Count, &o.Occupied
	}
	measured, _ := r.Values.MarshalJSON() // It has no way to fail.
	return []any{r.Gateway, r.Room, r.Time, r.Building, r.Floor, r.Rev, r.Epoch, int64(r.Seq), r.Clock != record.Unsynced, people, occupied, measured, r.JSON}
}
