package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"roomgate/gateway/fog/internal/display"
)

// LinesOptions is the [lines] table.
type LinesOptions struct {
	// File is empty for stdout.
	File string
	// Text is for people, in place of JSON.
	Text bool
}

type lines struct {
	LinesOptions
	stdout io.Writer
	table  display.Table
}

// NewLines returns a sink that writes a line for each record.
func NewLines(options LinesOptions, stdout io.Writer) Sink {
	return &lines{options, stdout, display.Table{Zone: time.Local}}
}

func (*lines) Name() string { return "lines" }
func (*lines) Close()       {}

func (l *lines) Write(ctx context.Context, batch []Record) ([]Refusal, error) {
	var text []byte
	for _, r := range batch {
		if l.Text {
			text = append(text, l.table.Line(&r.Transaction)...)
		} else {
			text = append(text, display.JSON(r.JSON)...)
		}
	}
	if l.File != "" {
		return nil, Append(l.File, text)
	}
	printed := make(chan error, 1)
	go func() { printed <- l.print(text) }() // A full pipe must not hold up the shutdown.
	select {
	case err := <-printed:
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrClosed, err)
		}
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// print syncs a stdout that has been sent to a file.
func (l *lines) print(text []byte) error {
	for line := range bytes.Lines(text) { // A pipe keeps short writes whole.
		if _, err := l.stdout.Write(line); err != nil {
			return err
		}
	}
	if file, ok := l.stdout.(*os.File); ok && len(text) > 0 {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file.Sync()
		}
	}
	return nil
}

// Append adds lines to a file and syncs it; after an error it takes them back.
// It opens the file each time, so that the file can be rotated by renaming.
func Append(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o640)
	if err == nil {
		err = errors.Join(appendTo(file, text), file.Close())
	}
	if err != nil {
		return fmt.Errorf("%w; see that the folder exists, has space and lets this user write", err)
	}
	return nil
}

func appendTo(file *os.File, text []byte) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || len(text) == 0 {
		return err
	}
	// A line that a crash has torn must not spoil the next.
	var last [1]byte
	if n, _ := file.ReadAt(last[:], size-1); n == 1 && last[0] != '\n' {
		text = append([]byte{'\n'}, text...)
	}
	if _, err = file.Write(text); err == nil {
		err = file.Sync()
	}
	if err == nil && size == 0 {
		err = syncFolder(filepath.Dir(file.Name()))
	}
	if err != nil {
		_ = file.Truncate(size) // At worst, a retry repeats some lines.
	}
	return err
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
