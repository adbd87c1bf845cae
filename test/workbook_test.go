//go:build system

package test

import (
	"path/filepath"
	"testing"
)

func TestSystemWorkbooksReplayLikeCSV(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	finish(t, "", "/usr/bin/python3", "testdata/workbooks.py", folder).expect(0)
	want := roomgate(t, "replay", filepath.Join(folder, "clean.csv")).expect(0, "2222 readings").stdout
	books, _ := filepath.Glob(filepath.Join(folder, "*.xlsx"))
	if len(books) != 7 {
		t.Fatalf("the script wrote %v", books)
	}
	for _, book := range books {
		if got := roomgate(t, "replay", book).expect(0); got.stdout != want {
			t.Errorf("the records differ from the CSV file's:\n%s", got.stderr)
		}
	}
}
