package gateway

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roomgate/gateway/platform/mqtt/mqtttest"
)

func room(id string) string { return fmt.Sprintf("[[room]]\nid = %q\nvolume = 90\n", id) }

func TestAReloadAppliesAllOrNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "roomgate.toml")
	write := func(tables string) {
		if err := os.WriteFile(path, fmt.Appendf(nil, "gateway.state_dir = 'state'\n%s", tables), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(room("lab"))
	log := mqtttest.NewLines(t)
	mqtttest.Go(t, func(ctx context.Context) {
		if err := Run(ctx, Options{Config: path, Stderr: log}); err != nil {
			t.Error(err)
		}
	})
	log.Await("runs as")

	for _, step := range []struct {
		tables, refusal string
		rooms           int
	}{
		{room("lab") + room("hall"), "", 2},
		{room("lab") + "flor = 1", `did you mean "floor"?`, 2},
		{"", "", 0},
	} {
		write(step.tables)
		outcome, err := Reload(t.Context(), path)
		if err != nil || !strings.Contains(outcome.Refusal, step.refusal) || (outcome.Refusal == "") != (step.refusal == "") {
			t.Fatalf("%+v, %v; want the refusal %q", outcome, err, step.refusal)
		}
		if s, err := Status(t.Context(), path); err != nil || len(s.Rooms) != step.rooms {
			t.Fatalf("%d rooms, %v; want %d", len(s.Rooms), err, step.rooms)
		}
	}
}

func TestOnlyAFolderOfItsOwnIsClosedToOthers(t *testing.T) {
	for inside, want := range map[string]fs.FileMode{"models": 0o700, "someone-elses": 0o755} {
		dir := t.TempDir()
		if err := errors.Join(os.Chmod(dir, 0o755), os.Mkdir(filepath.Join(dir, inside), 0o700)); err != nil {
			t.Fatal(err)
		}
		err := closeToOthers(dir)
		if info, _ := os.Stat(dir); info.Mode().Perm() != want || (err == nil) != (want == 0o700) {
			t.Errorf("with %s: mode %v, %v", inside, info.Mode(), err)
		}
	}
}
