package logs

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"roomgate/gateway/platform/text"

	"github.com/coreos/go-systemd/v22/journal"
)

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
