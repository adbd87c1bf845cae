package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/gateway/platform/tomlfile"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

//go:embed schema.sql
var schemaSQL string

const (
	tableFormat = 1
	// setupLock keeps collectors that start together from both making the tables.
	setupLock = 0x726f6f6d67617465
)

var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)

// Configure implements [sink.Sink]. No message quotes the URL, which might hold a password.
func (s *Sink) Configure(t *tomlfile.Table) {
	s.url, s.password, s.schema = t.String("url", ""), t.Password(), t.String("schema", "roomgate")
	u, err := url.Parse(s.url)
	if !t.Has("url") {
		t.Reject("url", `is missing; add a line such as url = "postgres://roomgate@db.example:5432/buildings"`)
	} else if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		t.Reject("url", `is no PostgreSQL URL; write it like "postgres://USER@HOST:5432/DATABASE"`)
	} else if _, set := u.User.Password(); set || u.Query().Has("password") || u.Query().Has("sslpassword") {
		t.Reject("url", "holds a password, which does not belong in this file; take it out, and name a file that holds it with password_file")
	} else if _, err := pgx.ParseConfig(s.url); err != nil {
		_, reason, _ := strings.Cut(err.Error(), "`: ")
		t.Reject("url", "is not understood: %s; correct the URL", reason)
	}
	if !schemaName.MatchString(s.schema) || strings.HasPrefix(s.schema, "pg_") {
		t.Reject("schema", `%.70q is no plain name; write up to 63 small letters, digits and "_", not starting with a digit or pg_`, s.schema)
	}
}

// prepare connects if need be, and now and then looks again at outdated views.
func (s *Sink) prepare(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sink.WriteTimeout)
	defer cancel()
	if s.conn == nil {
		if err := s.connect(ctx); err != nil {
			return err
		}
	} else if s.outdated == nil || time.Since(s.lastCheck) < recheckEvery {
		return nil
	}
	return pgx.BeginFunc(ctx, s.conn, func(tx pgx.Tx) error { return s.setUp(ctx, tx) })
}

func (s *Sink) connect(ctx context.Context) error {
	config, err := pgx.ParseConfig(s.url)
	if err != nil {
		return err
	}
	if s.password != "" {
		config.Password = string(s.password)
	}
	if s.conn, err = pgx.ConnectConfig(ctx, config); err != nil {
		return err
	}
	// A receipt must not rest on a commit that the server has yet to flush. The
	// keepalives end a session whose link has died in the middle of a batch.
	_, err = s.conn.Exec(ctx, `SET search_path = `+s.quotedSchema()+`;
		SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6;
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

func (s *Sink) quotedSchema() string { return pgx.Identifier{s.schema}.Sanitize() }

// setUp asks before it creates, so that a role which may only write rows will do.
func (s *Sink) setUp(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", int64(setupLock)); err != nil {
		return err
	}
	var haveSchema, haveTables bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'format')`, s.schema).Scan(&haveSchema, &haveTables)
	if err == nil && !haveSchema {
		_, err = tx.Exec(ctx, "CREATE SCHEMA "+s.quotedSchema())
	}
	if err == nil && !haveTables {
		_, err = tx.Exec(ctx, schemaSQL+viewsSQL)
	}
	if err != nil {
		return err
	}
	var version int
	if err := tx.QueryRow(ctx, "SELECT version FROM format").Scan(&version); err != nil {
		return err
	}
	if version != tableFormat {
		return fmt.Errorf("the tables have format %d and %w", version, errOtherFormat)
	}
	return s.upgrade(ctx, tx)
}

var errOtherFormat = fmt.Errorf("this version writes format %d", tableFormat)

// sqlState returns the class and the code of a server's error, if it is one.
func sqlState(err error) (class, code string) {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && len(e.Code) == 5 {
		return e.Code[:2], e.Code
	}
	return "", ""
}

func fix(err error) string {
	switch class, code := sqlState(err); {
	case errors.Is(err, errOtherFormat):
		return "upgrade roomgate-fog, or name another schema"
	case class == "28":
		return "check the user in url, password_file and the server's pg_hba.conf"
	case code == "3D000":
		return "create the database, or correct url"
	case code == "42501":
		return "let this user create the schema, or write its tables"
	case code == "42P07":
		return "name a schema that nothing else uses"
	case errors.Is(err, context.DeadlineExceeded):
		return "see that the server runs, and that url names it; a slow one now gets fewer records at a time"
	case class == "":
		return "see that the server runs, and that url names it"
	}
	return "look at the server's log"
}
