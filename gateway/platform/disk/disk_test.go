package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedReplaceLeavesTheOldContentAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state")
	if err := errors.Join(Replace(path, []byte("a")), Replace(path, []byte("b")), Append(path, []byte("c"), true), os.Symlink("/dev/full", path+".new")); err != nil {
		t.Fatal(err)
	}
	err := Replace(path, []byte("d"))
	content, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); err == nil || string(content) != "bc" || len(files) != 1 {
		t.Errorf("%v left %q, among %v", err, content, files)
	}
}
