package commission

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
)

// Readout is what one sensor gave. It is the JSON of `roomgate read`: fields
// may be added, never changed.
type Readout struct {
	Sensor record.ID     `json:"sensor"`
	Driver string        `json:"driver"`
	Time   time.Time     `json:"time"`
	Values record.Values `json:"values,omitempty"`
	Errors []string      `json:"errors,omitempty"`
	Note   string        `json:"note,omitempty"`
	Trace  []Transfer    `json:"trace,omitempty"`
}

// lastReceived never lets old values pass for those of a working sensor.
func lastReceived(s *sensors.Sensor) Readout {
	last := s.Status()
	readout := Readout{Sensor: s.ID, Driver: s.Driver, Time: last.Last.UTC(), Values: last.Values}
	if age := time.Since(last.Last).Round(time.Second); age > 0 {
		readout.addNote(fmt.Sprintf("heard %v ago", age))
	}
	if last.Health == record.Failing || last.Health == record.Silent {
		readout.Errors = []string{last.Problem}
	} else {
		readout.addNote(last.Problem)
	}
	readout.noteMissing(s)
	return readout
}

func (r reader) describe(s *sensors.Sensor, measured []sensors.Measurement, err error) Readout {
	readout := Readout{Sensor: s.ID, Driver: s.Driver, Time: time.Now().UTC()}
	if err != nil {
		readout.Errors = []string{err.Error()}
		return readout
	}
	for _, m := range measured {
		if q := s.Reads[m.Read].Quantity; m.Err != nil {
			readout.Errors = append(readout.Errors, fmt.Sprintf("%s: %v", q, m.Err))
		} else {
			readout.Values = append(readout.Values, record.Value{Quantity: q, Number: m.Number})
		}
	}
	if left := s.WarmupLeft().Round(time.Second); left > 0 && r.standalone {
		readout.addNote(fmt.Sprintf("not real within %v of power-on", s.Warmup))
	} else if left > 0 {
		readout.addNote(fmt.Sprintf("warming up: ignored for another %v", left))
	}
	readout.noteMissing(s)
	return readout
}

// noteMissing shows up a mistyped `from`, which is otherwise just a value less.
func (r *Readout) noteMissing(s *sensors.Sensor) {
	for _, read := range s.Reads {
		if _, ok := r.Values.Get(read.Quantity); !ok && r.Errors == nil {
			r.addNote(fmt.Sprintf("no %s yet from %q", read.Quantity, read.Channel))
		}
	}
}

func (r *Readout) addNote(note string) {
	if r.Note != "" && note != "" {
		r.Note += "; "
	}
	r.Note += note
}

// The most transfers, and bytes of each, in one trace.
const (
	maxTransfers     = 200
	maxTransferBytes = 1024
)

// Transfer is bytes on a bus.
type Transfer struct {
	Direction drivers.Direction `json:"direction"`
	Hex       string            `json:"hex"`
	// Text is set if the bytes are all printable.
	Text string `json:"text,omitempty"`
}

// tracer collects transfers from any goroutine.
type tracer struct {
	mu   sync.Mutex
	list []Transfer
}

func (t *tracer) add(direction drivers.Direction, data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	data = data[:min(len(data), maxTransferBytes)]
	if len(t.list) < maxTransfers {
		transfer := Transfer{Direction: direction, Hex: fmt.Sprintf("% X", data)}
		if len(data) > 3 && !slices.ContainsFunc(data, func(b byte) bool { return b > '~' || b < ' ' && b != '\r' && b != '\n' }) {
			transfer.Text = string(data)
		}
		t.list = append(t.list, transfer)
	}
}

func (t *tracer) transfers() []Transfer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.list)
}
