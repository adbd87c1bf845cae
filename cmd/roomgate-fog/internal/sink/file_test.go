package sink

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

// Each rotation takes logrotate's steps, with a batch arriving between them.
func TestBatchWaitsForARotationUnderWay(t *testing.T) {
	for name, begin := range map[string]func(path string) (finish func() error, err error){
		"create": func(path string) (func() error, error) {
			return func() error {
				file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
				return errors.Join(err, file.Close())
			}, os.Rename(path, path+".1")
		},
		"copytruncate": func(path string) (func() error, error) {
			file, err := os.OpenFile(path, os.O_RDWR, 0)
			text, _ := os.ReadFile(path)
			return func() error { return errors.Join(file.Truncate(0), file.Close()) }, errors.Join(err, os.WriteFile(path+".1", text, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := File{Path: filepath.Join(t.TempDir(), "records.jsonl")}
				first := f.Append(t.Context(), []byte("1\n"))
				finish, err := begin(f.Path)
				second := make(chan error)
				go func() { second <- f.Append(t.Context(), []byte("2\n")) }()
				time.Sleep(createWait / 2)
				err = errors.Join(first, err, finish(), <-second)
				old, _ := os.ReadFile(f.Path + ".1")
				fresh, _ := os.ReadFile(f.Path)
				if err != nil || string(old) != "1\n" || string(fresh) != "2\n" {
					t.Errorf("%v, %q, %q", err, old, fresh)
				}
			})
		})
	}
}

func TestReaderDoesNotHoldUpABatchAndAWriterIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := File{Path: filepath.Join(t.TempDir(), "records.jsonl")}
		for _, mode := range []int{os.O_RDONLY, os.O_WRONLY} {
			other, err := os.OpenFile(f.Path, mode|os.O_CREATE, 0o600)
			if err != nil {
				t.Fatal(err)
			}
			if err := f.Append(t.Context(), []byte("1\n")); (err != nil) != (mode == os.O_WRONLY) {
				t.Errorf("beside a file opened with mode %d: %v", mode, err)
			}
			other.Close()
		}
	})
}
