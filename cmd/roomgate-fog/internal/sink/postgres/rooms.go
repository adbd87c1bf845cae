package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/cmd/roomgate-fog/internal/site"
)

//go:embed views.sql
var viewsSQL string

// lookEvery is the pause before outdated views are looked at again.
const lookEvery = time.Minute

// upgrade brings the views up to date. If the server will not have that, it
// notes why, since records can be written all the same.
func (p *postgres) upgrade(ctx context.Context, tx pgx.Tx) error {
	var current bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = 'rooms'::regclass AND attname = 'offline_after')`).Scan(&current)
	if err != nil {
		return err
	}
	p.lastLook = time.Now()
	if class, _ := sqlState(p.outdated); !current && class == "42" { // Asking again would only fill the server's log.
		return nil
	}
	if !current {
		// A reader that holds a view must not hold up the records for long.
		err = pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, "SET LOCAL lock_timeout = '2s';\n"+viewsSQL)
			return err
		})
	}
	if class, _ := sqlState(err); err != nil && class == "" {
		return err
	}
	if err == nil && p.outdated != nil { // The new columns are empty.
		clear(p.stored)
		p.roomsChanged = true
	}
	p.outdated = err
	return nil
}

var sqlComment = regexp.MustCompile(`--.*`)

func (p *postgres) Check() sink.Health {
	if p.outdated == nil {
		return sink.Health{}
	}
	return sink.Health{
		Warning: fmt.Sprintf("its views still count stale, renamed and moved rooms, and cannot be upgraded: %s; have their owner run the SQL from the log", oneLine(p.outdated.Error())),
		SQL:     fmt.Sprintf("BEGIN; SET LOCAL search_path = %s; %s COMMIT;", p.schema(), oneLine(sqlComment.ReplaceAllString(viewsSQL, ""))),
	}
}

func (p *postgres) SetRooms(rooms map[site.Key]site.State) {
	p.rooms, p.roomsChanged = rooms, true
	maps.DeleteFunc(p.stored, func(key site.Key, stored site.State) bool { return rooms[key] != stored })
}

// storeRooms adds no row, so that one which a user has deleted stays away until
// its room has another record.
func (p *postgres) storeRooms(ctx context.Context) error {
	if !p.roomsChanged {
		return nil
	}
	var due []site.Key
	for key := range p.rooms {
		if _, stored := p.stored[key]; !stored {
			due = append(due, key)
		}
	}
	update := func(ctx context.Context, keys []site.Key) error {
		var statements pgx.Batch
		for _, key := range keys {
			names, places, values := p.roomColumns(key)
			statements.Queue(fmt.Sprintf(`UPDATE rooms SET (%s) = ROW(%s) WHERE gateway = $1 AND room = $2 AND (%[1]s) IS DISTINCT FROM (%[2]s)`, names, places), values...)
		}
		return p.conn.SendBatch(ctx, &statements).Close()
	}
	done, err := sink.InParts(ctx, &p.pace, due, update, func(site.Key, error) {}, postgresRefuses)
	for _, key := range due[:done] {
		p.stored[key] = p.rooms[key]
	}
	p.roomsChanged = err != nil
	return err
}

func (p *postgres) queueNewRoom(statements *pgx.Batch, key site.Key) {
	names, places, values := p.roomColumns(key)
	statements.Queue(fmt.Sprintf(`INSERT INTO rooms (gateway, room, %s) VALUES ($1, $2, %s) ON CONFLICT (gateway, room) DO NOTHING`, names, places), values...)
}

// roomColumns returns what the table can hold of a room's state. The values begin with its key.
func (p *postgres) roomColumns(key site.Key) (names, places string, values []any) {
	state, known := p.rooms[key]
	if !known { // The view has no space for it, or it is very old.
		state.StaleAfter = site.DefaultStaleAfter
	}
	values = []any{key.Gateway, key.Room, state.StaleAfter}
	if p.outdated != nil {
		return "stale_after", "$3", values
	}
	return "stale_after, since, removed_after, offline_after", "$3, $4, $5, $6",
		append(values, nullable(state.Since), nullable(state.RemovedAfter), nullable(state.OfflineAfter))
}

func nullable(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
