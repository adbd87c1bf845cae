// Package sink puts records where they are kept: lines, PostgreSQL or Kafka.
//
// A sink connects when it is first written to, and again after a failure.
package sink

import (
	"context"
	"errors"
	"fmt"
	"unicode"

	"roomgate/cmd/roomgate-fog/internal/site"
	"roomgate/gateway/model/record"
)

// Record is a whole transaction.
type Record struct {
	record.Transaction
	// JSON is its form in UTF-8, with any fields that this version does not know.
	JSON []byte
}

// Refusal is a record that the sink will never take.
type Refusal struct {
	Record Record
	Reason error
}

// Sink takes batches from one goroutine.
type Sink interface {
	// Name is a word for the log and the status.
	Name() string
	// Write returns how many records, from the first on, are durable or refused:
	// all, unless it fails. The caller then writes the rest again, some of which
	// may be durable too. An empty batch tries the connection.
	Write(ctx context.Context, batch []Record) (done int, refused []Refusal, err error)
	Close()
}

// ErrClosed is the fault of a sink that no retry can mend.
var ErrClosed = errors.New("cannot print; the records stay with the broker")

// Totaller is a sink with totals of its own, which needs to know what rooms count.
type Totaller interface {
	// SetRooms hands over the state of all rooms, for the next Write to store.
	SetRooms(map[site.Key]site.State)
}

// Checker is a sink that can need attention while it still takes records.
type Checker interface{ Check() Health }

// Health is a part of the collector's status. Its JSON is a promise to users.
type Health struct {
	Warning string `json:"warning,omitempty"`
	// SQL ends the warning, once the owner of the tables has run it.
	SQL  string `json:"sql,omitempty"`
	Disk *Disk  `json:"disk,omitempty"`
}

// Explain gives the warning with its figures.
func (h Health) Explain() string {
	if h.Disk == nil || h.Warning == "" {
		return h.Warning
	}
	return fmt.Sprintf("%s (the file has %d MiB, and %d of %d MiB are free)", h.Warning, h.Disk.File>>20, h.Disk.Free>>20, h.Disk.Size>>20)
}

// JSONLine returns a valid JSON document in UTF-8 as one line of the same meaning.
func JSONLine(document []byte) []byte {
	line := make([]byte, 0, len(document)+1)
	for _, r := range string(document) {
		switch {
		case r == '\n', r == '\r': // These and tabs occur only between tokens.
		case r == '\t':
			line = append(line, ' ')
		case unicode.IsControl(r): // The rest occur only within strings.
			line = fmt.Appendf(line, `\u%04x`, r)
		default:
			line = append(line, string(r)...)
		}
	}
	return append(line, '\n')
}

// Disk is a sink's file and the file system that holds it, in bytes.
type Disk struct {
	File int64 `json:"file_bytes"`
	Free int64 `json:"free_bytes"`
	Size int64 `json:"size_bytes"`
}
