package sensors

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

// Measurement is a channel's value as one of the sensor's quantities.
type Measurement struct {
	// Read is an index into the sensor's Reads.
	Read   int
	Number float64
	// Err says why it is no reading.
	Err error
}

// measure applies the sensor's reads to a device's values.
func (s *Sensor) measure(values []drivers.Value) []Measurement {
	var measured []Measurement
	for _, v := range values {
		for i := range s.Reads {
			if s.Reads[i].Channel == v.Channel {
				number, err := convert(&s.Reads[i], v)
				measured = append(measured, Measurement{i, number, err})
			}
		}
	}
	return measured
}

func convert(read *config.Read, v drivers.Value) (float64, error) {
	if v.Err != nil {
		return 0, v.Err
	}
	number, unit := v.Number, read.Unit
	if v.Unit != "" && !read.UnitGiven {
		unit = v.Unit
	}
	if read.Scale != 1 || read.Offset != 0 {
		// Twelve digits drop the noise that would make 217 × 0.1 21.700000000000003.
		number, _ = strconv.ParseFloat(strconv.FormatFloat(number*read.Scale+read.Offset, 'g', 12, 64), 64)
	}
	conversion, err := quantity.From(read.Quantity, unit)
	if err != nil {
		return 0, err
	}
	number = conversion.Apply(number)
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return 0, fmt.Errorf("%v is not a finite number; the sensor is reporting a fault", number)
	case !read.Plausible.Contains(number):
		return 0, fmt.Errorf("%g is outside the plausible %g to %g%s; check the sensor and its unit and scale, or set min and max in read.%s",
			number, read.Plausible.Min, read.Plausible.Max, quantity.Suffix(read.Quantity), read.Quantity)
	}
	return number, nil
}

// events appends what a sample means for each of the sensor's rooms.
// stampedBy is the sensor whose clock a stamp is from, if not the gateway's.
func (s *Sensor) events(events []pipeline.Event, sample drivers.Sample, stampedBy record.ID) []pipeline.Event {
	measured := s.measure(sample.Values)
	warm := s.noteValues(measured)
	if !warm {
		return events
	}
	e := pipeline.Event{Stamp: sample.Stamp, Source: s}
	_, polled := s.Device.(drivers.Polled)
	if !sample.Stamp.IsZero() {
		e.StampedBy = stampedBy
	}
	for _, m := range measured {
		e.Kind, e.Quantity, e.Number = pipeline.Measured, s.Reads[m.Read].Quantity, m.Number
		if m.Err != nil {
			e.Kind = pipeline.Rejected
			s.badInput.Warn(s.log, "ignored an invalid "+string(e.Quantity)+" value", m.Err)
		}
		for i, room := range s.Rooms {
			e.Room = room
			if !polled || sinceSlot(sample.Stamp, s.intervals[i]) == 0 {
				events = append(events, e)
			}
		}
	}
	return events
}

// forEachQuantity appends e for each of the sensor's quantities and rooms.
func (s *Sensor) forEachQuantity(events []pipeline.Event, e pipeline.Event) []pipeline.Event {
	for _, room := range s.Rooms {
		for _, read := range s.Reads {
			e.Room, e.Quantity = room, read.Quantity
			events = append(events, e)
		}
	}
	return events
}

// rejectInput counts a message or line that could not be read, once.
func (s *Sensor) rejectInput(events []pipeline.Event, err error) []pipeline.Event {
	s.badInput.Warn(s.log, "ignored an invalid message", err)
	s.noteNoReading(err)
	return append(events, pipeline.Event{Kind: pipeline.Rejected, Room: s.Rooms[0], Quantity: s.Reads[0].Quantity})
}

// Refused logs why the pipeline had no use for a reading's stamp.
func (s *Sensor) Refused(e pipeline.Event, verdict ordering.Verdict) {
	var why string
	what := "cannot use"
	switch verdict {
	case ordering.Future, ordering.Parked:
		why = fmt.Sprintf("is more than max_ahead (%v) after the gateway's time, %s; set the clock or the time zone that is wrong",
			s.ordering.MaxAhead, s.sink.Now().Format(time.RFC3339))
		if verdict == ordering.Parked {
			what = "waits for NTP or most other sensors to confirm"
		}
	case ordering.TooLate:
		why = fmt.Sprintf("is for a slot that can no longer be revised; check the clock that gave it, or raise revise_for (%v)", s.ordering.ReviseFor)
	default:
		why = fmt.Sprintf("is older than max_age (%v); check the sensor's clock, or raise max_age", s.ordering.MaxAge)
	}
	err := fmt.Errorf("its stamp %s %s", e.Stamp.UTC().Format(time.RFC3339), why)
	s.badStamps.Warn(s.log, fmt.Sprintf("%s a reading of %s", what, e.Quantity), err)
	s.noteNoReading(err)
}
