package lines

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/gateway/model/record"
)

func batchOf(documents ...string) (batch []sink.Record) {
	for _, document := range documents {
		batch = append(batch, sink.Record{Transaction: record.Transaction{Gateway: "gw", Room: "lab"}, JSON: []byte(document)})
	}
	return batch
}

func TestFileSurvivesATornLineAndRotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "records", "all.jsonl")
	s := &Sink{File: sink.File{Path: path}}
	if _, _, err := s.Write(t.Context(), batchOf("1")); err == nil || errors.Is(err, sink.ErrClosed) {
		t.Fatalf("without its folder: %v", err)
	}
	err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(`{"torn`), 0o600))
	_, _, first := s.Write(t.Context(), batchOf("1", "2"))
	renamed := os.Rename(path, path+".1")
	_, _, second := s.Write(t.Context(), batchOf("3"))
	old, _ := os.ReadFile(path + ".1")
	fresh, _ := os.ReadFile(path)
	if err := errors.Join(err, first, renamed, second); err != nil || string(old) != "{\"torn\n1\n2\n" || string(fresh) != "3\n" {
		t.Errorf("%v, %q, %q", err, old, fresh)
	}
}

func TestBatchThatComesAgainAfterACrashIsInTheFileOnce(t *testing.T) {
	const whole = `{"seq":1}` + "\n" + `{"seq":2}` + "\n" + `{"seq":3}` + "\n"
	for cut := range len(whole) + 1 {
		for _, zeros := range []string{"", "\x00\x00"} {
			path := filepath.Join(t.TempDir(), "records.jsonl")
			err := os.WriteFile(path, []byte(whole[:cut]+zeros), 0o600)
			_, _, again := (&Sink{File: sink.File{Path: path}}).Write(t.Context(), batchOf(strings.Fields(whole)...))
			if got, _ := os.ReadFile(path); errors.Join(err, again) != nil || string(got) != whole {
				t.Errorf("after %q: %v, %v, %q", whole[:cut]+zeros, err, again, got)
			}
		}
	}
}
