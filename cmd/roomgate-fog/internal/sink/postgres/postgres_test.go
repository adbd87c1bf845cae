package postgres

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/gateway/platform/tomlfile"
)

// What needs a server is among the system tests.

func TestURLIsCheckedAndNeverQuoted(t *testing.T) {
	schema := &tomlfile.Schema{Sections: []tomlfile.Section{{Name: "postgres", Form: tomlfile.Single}}}
	for line, want := range map[string]string{
		"url = 'postgres://me@db/x'":         "<nil>",
		"":                                   "url: is missing",
		"url = 'mysql://me:hunter2@db/x'":    "is no PostgreSQL URL",
		"url = 'postgres://me:hunter2@db/x'": "holds a password",
		"url = 'postgres://db/x?sslpassword=hunter2'": "holds a password",
		"url = 'postgres://hunter2@db/x?sslmode=no'":  "is not understood",
	} {
		file, err := tomlfile.Parse(schema, tomlfile.Source{Name: "fog.toml", Text: []byte("[postgres]\n" + line)})
		if err != nil {
			t.Fatal(err)
		}
		new(Sink).Configure(file.Table("postgres"))
		if got := fmt.Sprint(file.Finish()); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %q", line, got, want)
		}
	}
}

func TestRowChangesOnlyForABetterRecord(t *testing.T) {
	const stored = `{"rev":1,"values":{"a":1}}`
	for _, tc := range []struct{ name, stored, arrived, want string }{
		{"repeat", stored, stored, ""},
		{"older", stored, `{"values":{"a":2}}`, ""},
		{"newer, with a field that this version lacks", stored, `{"rev":2,"new":true}`, `"new":true`},
		{"tie", stored, `{"rev":1,"values":{"a":2,"b":2}}`, `"values":{"a":1,"b":2}`},
		{"the row holds no record", `[]`, `{"values":{"a":2}}`, `{"a":2}`},
	} {
		arrived := sink.Record{JSON: []byte(tc.arrived)}
		if err := json.Unmarshal(arrived.JSON, &arrived.Transaction); err != nil {
			t.Fatal(err)
		}
		winner, changed := decide([]byte(tc.stored), []sink.Record{arrived})
		if changed != (tc.want != "") || !strings.Contains(string(winner.JSON), tc.want) {
			t.Errorf("%s: changed %t, to %s", tc.name, changed, winner.JSON)
		}
	}
}

func TestOnlyARecordAtFaultIsRefused(t *testing.T) {
	for code, want := range map[string]bool{"22P05": true, "23514": true, "54000": true, "P0001": true, "53100": false, "42501": false, "57P01": false} {
		if got := isRefusal(&pgconn.PgError{Code: code}); got != want {
			t.Errorf("%s: got %t", code, got)
		}
	}
	if isRefusal(errors.New("broken pipe")) {
		t.Error("an outage counts as a refusal")
	}
}
