package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// maxBytes is the limit for all configuration files together.
	maxBytes   = 4 << 20
	maxDropIns = 1000
)

// source is one configuration file.
type source struct {
	name string
	text []byte
}

// readSources reads the main file and its drop-ins.
func readSources(path string, r *report) []source {
	var sources []source
	left := maxBytes
	for _, name := range append([]string{path}, dropIns(path, r)...) {
		text, err := readUpTo(name, left+1)
		switch {
		case errors.Is(err, fs.ErrNotExist) && name == path:
			r.problem(Place{File: name}, "no such file; create it, or name another with --config FILE")
		case err != nil:
			r.problem(Place{File: name}, "%s", whyUnreadable(err))
		}
		sources = append(sources, source{name, text})
		if left -= len(text); left < 0 {
			break
		}
	}
	return sources
}

// dropIns lists conf.d/*.toml beside path, sorted, without editors' hidden files.
func dropIns(path string, r *report) []string {
	folder := filepath.Join(filepath.Dir(path), "conf.d")
	if _, err := os.Lstat(folder); err != nil {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		r.problem(Place{File: folder}, "%s", whyUnreadable(err))
	}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".toml") && !strings.HasPrefix(name, ".") {
			names = append(names, filepath.Join(folder, name))
		}
	}
	if len(names) > maxDropIns {
		r.problem(Place{File: folder}, "holds %d files and the limit is %d; join some of them", len(names), maxDropIns)
		return nil
	}
	return names
}

var errFolder = errors.New("is a folder")

func readUpTo(path string, limit int) ([]byte, error) {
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

// whyUnreadable gives the cause and the fix, without the file's name.
func whyUnreadable(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "no such file; create it or correct the name"
	case errors.Is(err, fs.ErrPermission):
		return "permission denied; run with sudo, or let the user that roomgate runs as read it"
	case errors.Is(err, errFolder):
		return "is a folder; name a file"
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Sprintf("cannot be read: %v; check the name and the disk", err)
}

// toUTF8 accepts each encoding that Notepad saves in.
func toUTF8(text []byte) []byte {
	switch {
	case bytes.HasPrefix(text, []byte{0xFF, 0xFE}):
		return fromUTF16(text[2:], binary.LittleEndian)
	case bytes.HasPrefix(text, []byte{0xFE, 0xFF}):
		return fromUTF16(text[2:], binary.BigEndian)
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if utf8.Valid(text) {
		return text
	}
	// "ANSI" agrees with Latin-1 on letters and on the ° and ³ of units.
	var converted []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 {
			r = rune(text[0])
		}
		converted, text = utf8.AppendRune(converted, r), text[size:]
	}
	return converted
}

func fromUTF16(text []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(text)/2)
	for i := range units {
		units[i] = order.Uint16(text[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}
