// Package logs writes the gateway's log for people, and keeps a fault that
// repeats from filling it.
package logs

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/journal"

	"roomgate/gateway/platform/text"
)

// subjects are the attributes that say what a line is about.
var subjects = []string{"sensor", "room", "uplink", "ingest"}

// New returns a logger that writes a line of plain text for each entry, as in
// "09:15:00 WARN sensor lab-co2: is not working: no reply". If w is a standard
// error that goes to the journal, the entries are the journal's own.
func New(w io.Writer) *slog.Logger {
	if isJournal(w) {
		return slog.New(handler{emit: sendToJournal})
	}
	return slog.New(handler{emit: func(level slog.Level, line string, _ []slog.Attr) error {
		_, err := fmt.Fprintf(w, "%s %s %s\n", time.Now().Format(time.TimeOnly), level, line)
		return err
	}})
}

type handler struct {
	emit  func(level slog.Level, line string, attrs []slog.Attr) error
	attrs []slog.Attr
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.emit, slices.Concat(h.attrs, attrs)}
}

func (h handler) WithGroup(string) slog.Handler { return h }

func (h handler) Handle(_ context.Context, entry slog.Record) error {
	attrs := slices.Clone(h.attrs)
	entry.Attrs(func(attr slog.Attr) bool {
		attrs = append(attrs, attr)
		return true
	})
	return h.emit(entry.Level, text.Printable(sentence(entry.Message, attrs)), attrs)
}

// sentence puts the subject before the message, and the error and the details
// after it.
func sentence(message string, attrs []slog.Attr) string {
	var subject, cause string
	var details []string
	for _, attr := range attrs {
		value := attr.Value.Resolve().String()
		switch {
		case subject == "" && slices.Contains(subjects, attr.Key):
			subject = attr.Key + " " + value + ": "
		case attr.Key == "error":
			cause = ": " + value
		default:
			details = append(details, attr.Key+"="+value)
		}
	}
	if len(details) > 0 {
		cause += " (" + strings.Join(details, " ") + ")"
	}
	return subject + message + cause
}

func isJournal(w io.Writer) bool {
	if w != io.Writer(os.Stderr) {
		return false
	}
	is, _ := journal.StderrIsJournalStream()
	return is && journal.Enabled()
}

// sendToJournal gives each attribute a field, so that `journalctl ROOM=lab` works.
func sendToJournal(level slog.Level, line string, attrs []slog.Attr) error {
	fields := map[string]string{"SYSLOG_IDENTIFIER": filepath.Base(os.Args[0])}
	for _, attr := range attrs {
		fields[strings.ToUpper(attr.Key)] = text.Printable(attr.Value.Resolve().String())
	}
	priority := journal.PriInfo
	switch {
	case level >= slog.LevelError:
		priority = journal.PriErr
	case level >= slog.LevelWarn:
		priority = journal.PriWarning
	}
	err := journal.Send(line, priority, fields)
	if err != nil {
		_, err = fmt.Fprintf(os.Stderr, "<%d>%s\n", priority, line)
	}
	return err
}
