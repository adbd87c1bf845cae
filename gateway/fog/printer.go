package fog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"roomgate/gateway/fog/internal/display"
	"roomgate/gateway/fog/internal/repeats"
	"roomgate/gateway/internal/ingest"
	"roomgate/gateway/record"
)

// complaintInterval is the least time between two log lines on malformed records.
const complaintInterval = 10 * time.Second

// printer writes each record once. It takes one message at a time.
type printer struct {
	format Format
	out    io.Writer
	log    *slog.Logger
	stop   func()
	failed atomic.Pointer[error]

	table     display.Table
	seen      repeats.Filter
	malformed uint64
	complaint time.Time
}

// newPrinter returns a printer that calls stop if it cannot write.
func newPrinter(format Format, out io.Writer, log *slog.Logger, stop func()) *printer {
	return &printer{format: format, out: out, log: log, stop: stop, table: display.Table{Zone: time.Local}}
}

func (p *printer) failure() error {
	if err := p.failed.Load(); err != nil {
		return *err
	}
	return nil
}

func (p *printer) receive(m ingest.Message) {
	if p.failure() != nil {
		return
	}
	if err := p.print(m); err != nil {
		p.failed.Store(&err)
		p.stop()
	} else if m.Ack != nil {
		m.Ack()
	}
}

func (p *printer) print(m ingest.Message) error {
	// A message queued under an earlier prefix is a record like any other.
	tx, problem := decode(m.Payload)
	if problem != nil {
		p.complain(m.Topic, problem)
		return nil
	}
	if !p.seen.First(tx.Gateway, tx.Epoch, tx.Seq) {
		return nil
	}
	var err error
	if p.format == Text {
		_, err = p.out.Write(p.table.Line(tx))
	} else {
		_, err = p.out.Write(display.JSON(m.Payload))
	}
	return err
}

func (p *printer) complain(topic string, problem error) {
	p.malformed++
	if time.Since(p.complaint) < complaintInterval {
		return
	}
	p.complaint = time.Now()
	p.log.Warn("dropped a message that is not a record; find what publishes on this topic",
		"topic", fmt.Sprintf("%.200s", topic), "error", fmt.Sprintf("%.200s", problem), "total", p.malformed)
}

func decode(payload []byte) (*record.Transaction, error) {
	if len(payload) > ingest.MaxPayload {
		return nil, fmt.Errorf("it is longer than %d KiB", ingest.MaxPayload>>10)
	}
	if !utf8.Valid(payload) {
		return nil, errors.New("it is not UTF-8")
	}
	var tx record.Transaction
	if err := json.Unmarshal(payload, &tx); err != nil {
		return nil, err
	}
	if !tx.Gateway.Valid() || !record.ID(tx.Epoch).Valid() || tx.Seq == 0 || !tx.Room.Valid() || tx.Time.IsZero() {
		return nil, errors.New("it lacks a valid gateway, epoch, seq, room or time")
	}
	return &tx, nil
}
