package replay

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"

	"roomgate/gateway/model/record"
)

// Summary counts what a replay gave. It is the JSON that ends the notes of
// `replay --json`: fields may be added, never changed.
type Summary struct {
	Transactions int `json:"transactions"`
	// Whole counts those that lacked nothing at first.
	Whole     int             `json:"whole"`
	Late      int             `json:"late"`
	Revisions int             `json:"revisions"`
	BadRows   int             `json:"bad_rows"`
	Counters  record.Counters `json:"counters"`
}

func (s *Summary) add(rec *record.Transaction) {
	if rec.Rev > 0 {
		s.Revisions++
		return
	}
	s.Transactions++
	if rec.Late {
		s.Late++
	}
	if len(rec.Missing) == 0 {
		s.Whole++
	}
}

// WriteRecords runs the recording, and writes each record as a line of JSON.
func (r *Recording) WriteRecords(ctx context.Context, w io.Writer) (Summary, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Records that are published keep a random epoch, or a collector would take them for repeats.
	if r.Setup.NoOutbox {
		r.Setup.Epoch = r.epoch()
	}
	out := bufio.NewWriterSize(w, 64<<10)
	sum := Summary{BadRows: r.Report.BadRows}
	r.Setup.OnRecord = func(rec *record.Transaction) {
		sum.add(rec)
		if _, err := out.Write(append(rec.AppendJSON(out.AvailableBuffer()), '\n')); err != nil {
			stop() // Flush has the error.
		}
	}
	last, err := r.Run(ctx)
	if err := cmp.Or(out.Flush(), err); err != nil {
		return sum, err
	}
	r.WarnOfRefused(last)
	sum.Counters = record.Counters(last.Counters())
	return sum, nil
}

// epoch is a hash of the input in place of a random number, so that two
// replays can be compared line by line.
func (r *Recording) epoch() record.Epoch {
	hash := uint64(14695981039346656037)
	mix := func(n uint64) { hash = (hash ^ n ^ hash>>29) * 1099511628211 }
	for _, room := range r.Setup.Rooms {
		mix(uint64(room.Interval))
		mix(uint64(room.Timeout))
	}
	for reading := range r.Readings {
		mix(uint64(reading.Time.UnixNano()) + uint64(reading.Series))
		mix(math.Float64bits(reading.Value))
	}
	return record.Epoch(fmt.Sprintf("%08x", uint32(hash^hash>>32)))
}
