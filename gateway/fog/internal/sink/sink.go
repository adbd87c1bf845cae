// Package sink puts records where they are kept: lines, PostgreSQL or Kafka.
//
// A sink connects when it is first written to, and again after a failure.
package sink

import (
	"context"
	"errors"
	"time"

	"roomgate/gateway/record"
)

// writeTimeout is how long a server gets for one batch.
const writeTimeout = 30 * time.Second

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
	// Write returns nil once every record is durable or refused. After an
	// error, some may be durable, and the caller writes them all again. An
	// empty batch tries the connection.
	Write(ctx context.Context, batch []Record) ([]Refusal, error)
	Close()
}

// ErrClosed is the fault of a sink that no retry can mend.
var ErrClosed = errors.New("cannot print; the records stay with the broker")

// sift writes a batch. If that fails for what it holds, it writes the records
// one by one to find those at fault.
func sift(batch []Record, write func([]Record) error, refuses func(error) bool) (refused []Refusal, err error) {
	if err = write(batch); err == nil || len(batch) == 0 || !refuses(err) {
		return nil, err
	}
	for i, r := range batch {
		if err := write(batch[i : i+1]); refuses(err) {
			refused = append(refused, Refusal{r, err})
		} else if err != nil {
			return nil, err
		}
	}
	return refused, nil
}
