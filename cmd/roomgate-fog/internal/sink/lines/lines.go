// Package lines writes a line for each record, to a file or to stdout.
//
// No line holds a control character, whatever the network has sent. After a
// crash a file of JSON has each record once; text and stdout may repeat a batch.
package lines

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/gateway/platform/tomlfile"
)

// Format is how a record is written.
type Format string

// The formats: for programs, and for people.
const (
	JSON Format = "json"
	Text Format = "text"
)

// Sink is the [lines] table. The zero value writes JSON.
type Sink struct {
	// File has no Path for Stdout.
	File   sink.File
	Stdout io.Writer
	Format Format

	table table
	// tail is nil until a file of JSON has been read.
	tail tail
}

// Name implements [sink.Sink].
func (*Sink) Name() string { return "lines" }

// Configure implements [sink.Sink].
func (s *Sink) Configure(t *tomlfile.Table) {
	s.File.Path = t.Path("file")
	s.Format = tomlfile.Choice(t, "format", JSON, Text)
}

// Close has nothing to do, as the file is opened for each batch.
func (*Sink) Close() {}

// Write implements [sink.Sink].
func (s *Sink) Write(ctx context.Context, batch []sink.Record) (int, []sink.Refusal, error) {
	if err := s.write(ctx, batch); err != nil {
		return 0, nil, err
	}
	return len(batch), nil, nil
}

func (s *Sink) write(ctx context.Context, batch []sink.Record) (err error) {
	path := s.File.Path
	if path != "" && s.Format != Text && s.tail == nil {
		if s.tail, err = recoverTail(path); err != nil {
			return sink.ExplainFileError(err)
		}
	}
	var text []byte
	for _, r := range batch {
		if s.Format == Text {
			text = append(text, s.table.line(&r.Transaction, time.Local)...)
		} else if line := sink.JSONLine(r.JSON); !s.tail.has(line) {
			text = append(text, line...)
		}
	}
	if path != "" {
		if d := diskOf(path); d != nil && len(text) > 0 && d.Free-int64(len(text)) < reserve(d) {
			return fmt.Errorf("the disk of %s is full; %s", path, makeSpace)
		}
		return s.File.Append(ctx, text)
	}
	printed := make(chan error, 1)
	go func() { printed <- s.print(text) }() // A full pipe must not hold up the shutdown.
	select {
	case err := <-printed:
		if err != nil {
			return fmt.Errorf("%w: %w", sink.ErrClosed, err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// print syncs a stdout that has been sent to a file.
func (s *Sink) print(text []byte) error {
	for line := range bytes.Lines(text) { // A pipe keeps short writes whole.
		if _, err := s.Stdout.Write(line); err != nil {
			return err
		}
	}
	if file, ok := s.Stdout.(*os.File); ok && len(text) > 0 {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file.Sync()
		}
	}
	return nil
}

// diskOf returns nil if there is no telling, as for stdout or without the folder.
func diskOf(path string) *sink.Disk {
	var fs unix.Statfs_t
	if path == "" || unix.Statfs(path, &fs) != nil && unix.Statfs(filepath.Dir(path), &fs) != nil || fs.Blocks == 0 {
		return nil
	}
	block := uint64(fs.Frsize)
	d := &sink.Disk{Free: int64(fs.Bavail * block), Size: int64(fs.Blocks * block)}
	if info, err := os.Stat(path); err == nil {
		d.File = info.Size()
	}
	return d
}

// low is under a tenth free, or on a small disk under 1 GiB or a quarter.
func low(d *sink.Disk) bool { return d.Free < max(d.Size/10, min(d.Size/4, 1<<30)) }

// reserve is what records leave free, for the collector's state and its broker's queues.
func reserve(d *sink.Disk) int64 { return min(d.Size/20, 64<<20) }

const makeSpace = "free some space, or rotate the file and move the old ones away"

// Check warns of a disk that is filling up.
func (s *Sink) Check() (status sink.Status) {
	status.Disk = diskOf(s.File.Path)
	if status.Disk != nil && low(status.Disk) {
		status.Warning = fmt.Sprintf("the disk of %s is filling up; %s", s.File.Path, makeSpace)
	}
	return status
}
