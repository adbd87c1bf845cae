package tomlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"roomgate/gateway/platform/disk"
)

const (
	// maxBytes is the limit for all configuration files together.
	maxBytes   = 4 << 20
	maxDropIns = 1000
)

// Source is one configuration file.
type Source struct {
	Name string
	Text []byte
}

// Read reads the file at path, then conf.d/*.toml beside it. Its error is of
// type [Problems].
func Read(path string) (sources []Source, err error) {
	r := &report{}
	left := maxBytes
	for _, name := range append([]string{path}, dropIns(path, r)...) {
		text, err := ReadUpTo(name, left+1)
		switch {
		case errors.Is(err, fs.ErrNotExist) && name == path:
			r.Reject(Place{File: name}, "no such file; create it, or name another with --config FILE")
		case err != nil:
			r.Reject(Place{File: name}, "%s", WhyUnreadable(err))
		}
		sources = append(sources, Source{name, text})
		left -= len(text)
		if left < 0 {
			break
		}
	}
	return sources, r.Err()
}

// DropIns lists the files that [Read] reads after the one at path.
func DropIns(path string) ([]string, error) {
	r := &report{}
	return dropIns(path, r), r.Err()
}

// dropIns lists conf.d/*.toml beside path, sorted, without editors' hidden files.
func dropIns(path string, r *report) []string {
	folder := filepath.Join(filepath.Dir(path), "conf.d")
	if _, err := os.Lstat(folder); err != nil {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		r.Reject(Place{File: folder}, "%s", WhyUnreadable(err))
	}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".toml") && !strings.HasPrefix(name, ".") {
			names = append(names, filepath.Join(folder, name))
		}
	}
	if len(names) > maxDropIns {
		r.Reject(Place{File: folder}, "holds %d files and the limit is %d; join some of them", len(names), maxDropIns)
		return nil
	}
	return names
}

var errFolder = errors.New("is a folder")

// ReadUpTo returns the first bytes of a file.
func ReadUpTo(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errFolder
	}
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}

// WhyUnreadable gives the cause and the fix, without the file's name.
func WhyUnreadable(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "no such file; create it or correct the name"
	case errors.Is(err, fs.ErrPermission):
		return "permission denied; run with sudo, or let the user that roomgate runs as read it"
	case errors.Is(err, errFolder):
		return "is a folder; name a file"
	}
	return fmt.Sprintf("cannot be read: %v; check the name and the disk", disk.Cause(err))
}
