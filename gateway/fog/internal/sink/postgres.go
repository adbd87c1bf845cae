package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"roomgate/gateway/fog/internal/revision"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/record"
)

// PostgresOptions is the [postgres] table.
type PostgresOptions struct {
	URL        string
	Password   config.Secret
	Schema     string
	StaleAfter time.Duration
}

type postgres struct {
	PostgresOptions
	conn *pgx.Conn
}

// NewPostgres returns a sink that keeps one row for each room and time. Any
// number of them may write to one database.
func NewPostgres(options PostgresOptions) Sink { return &postgres{PostgresOptions: options} }

func (*postgres) Name() string { return "postgres" }

func (p *postgres) Close() {
	if p.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = p.conn.Close(ctx)
		p.conn = nil
	}
}

func (p *postgres) Write(ctx context.Context, batch []Record) (refused []Refusal, err error) {
	if p.conn == nil {
		connecting, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		err = p.connect(connecting)
	}
	if err == nil {
		refused, err = sift(batch, func(batch []Record) error { return p.commit(ctx, batch) }, postgresRefuses)
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("%s; %s", strings.Join(strings.Fields(err.Error()), " "), postgresFix(err))
	}
	return refused, nil
}

// postgresRefuses picks out bad data, a constraint, a limit on size, and a trigger's exception.
func postgresRefuses(err error) bool {
	class, _ := sqlState(err)
	return slices.Contains([]string{"22", "23", "54", "P0"}, class)
}

const (
	insertRoom = `INSERT INTO rooms VALUES ($1, $2, $3) ON CONFLICT (gateway, room)
		DO UPDATE SET stale_after = excluded.stale_after WHERE rooms.stale_after <> excluded.stale_after`
	insertRow = `INSERT INTO transactions (gateway, room, time, building, floor, rev, epoch, seq, synced, people, occupied, measured, record)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (gateway, room, time) DO NOTHING`
	whereKey  = ` WHERE gateway = $1 AND room = $2 AND time = $3`
	selectRow = `SELECT record FROM transactions` + whereKey + ` FOR UPDATE`
	updateRow = `UPDATE transactions SET (building, floor, rev, epoch, seq, synced, people, occupied, measured, record)
		= ($4, $5, $6, $7, $8, $9, $10, $11, $12, $13)` + whereKey
)

func (p *postgres) commit(ctx context.Context, batch []Record) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return pgx.BeginFunc(ctx, p.conn, func(tx pgx.Tx) error {
		rivals, err := p.insert(ctx, tx, batch)
		for i := 0; err == nil && i < len(rivals); i++ {
			err = revise(ctx, tx, rivals[i])
		}
		return err
	})
}

// insert adds the rows in one round trip, and returns the records whose row was there.
func (p *postgres) insert(ctx context.Context, tx pgx.Tx, batch []Record) (rivals []Record, err error) {
	var statements pgx.Batch
	listed := map[[2]record.ID]bool{}
	for _, r := range batch {
		if room := [2]record.ID{r.Gateway, r.Room}; !listed[room] {
			listed[room] = true
			statements.Queue(insertRoom, r.Gateway, r.Room, p.StaleAfter)
		}
		statements.Queue(insertRow, columns(r)...).Exec(func(done pgconn.CommandTag) error {
			if done.RowsAffected() == 0 {
				rivals = append(rivals, r)
			}
			return nil
		})
	}
	err = tx.SendBatch(ctx, &statements).Close()
	return rivals, err
}

func revise(ctx context.Context, tx pgx.Tx, r Record) error {
	var stored []byte
	switch err := tx.QueryRow(ctx, selectRow, r.Gateway, r.Room, r.Time).Scan(&stored); {
	case errors.Is(err, pgx.ErrNoRows): // A trigger has dropped it.
		return nil
	case err != nil:
		return err
	}
	var held record.Transaction
	if json.Unmarshal(stored, &held) == nil { // What is no record gives way.
		switch stands, outcome := revision.Apply(held, r.Transaction); outcome {
		case revision.Kept:
			return nil
		case revision.Merged:
			r = Record{stands, stands.AppendJSON(nil)}
		}
	}
	_, err := tx.Exec(ctx, updateRow, columns(r)...)
	return err
}

func columns(r Record) []any {
	var people *int
	var occupied *bool
	if o := r.Occupancy; o != nil {
		people, occupied = &o.Count, &o.Occupied
	}
	measured, _ := r.Values.MarshalJSON() // It has no way to fail.
	return []any{r.Gateway, r.Room, r.Time, r.Building, r.Floor, r.Rev, r.Epoch, int64(r.Seq), r.Clock != record.Unsynced, people, occupied, measured, r.JSON}
}
