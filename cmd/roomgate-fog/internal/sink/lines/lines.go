package lines

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"roomgate/cmd/roomgate-fog/internal/sink"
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
	table  Table
	file   sink.File
	// tail is nil until a file of JSON has been read.
	tail tail
}

// NewLines returns a sink that writes a line for each record.
func NewLines(options LinesOptions, stdout io.Writer) sink.Sink {
	return &lines{LinesOptions: options, stdout: stdout, table: Table{Zone: time.Local}, file: sink.File{Path: options.File}}
}

func (*lines) Name() string { return "lines" }
func (*lines) Close()       {}

func (l *lines) Check() sink.Health {
	if l.File == "" {
		return sink.Health{}
	}
	return checkDisk(l.File)
}

func (l *lines) Write(ctx context.Context, batch []sink.Record) (int, []sink.Refusal, error) {
	if err := l.write(ctx, batch); err != nil {
		return 0, nil, err
	}
	return len(batch), nil, nil
}

func (l *lines) write(ctx context.Context, batch []sink.Record) (err error) {
	if l.File != "" && !l.Text && l.tail == nil {
		if l.tail, err = recoverTail(l.File); err != nil {
			return sink.ExplainFileError(err)
		}
	}
	var text []byte
	for _, r := range batch {
		if l.Text {
			text = append(text, l.table.Line(&r.Transaction)...)
		} else if line := sink.JSONLine(r.JSON); !l.tail.has(line) {
			text = append(text, line...)
		}
	}
	if l.File != "" {
		if d := diskOf(l.File); d != nil && len(text) > 0 && d.Free-int64(len(text)) < reserve(d) {
			return fmt.Errorf("the disk of %s is full; %s", l.File, makeSpace)
		}
		return l.file.Append(ctx, text)
	}
	printed := make(chan error, 1)
	go func() { printed <- l.print(text) }() // A full pipe must not hold up the shutdown.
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
