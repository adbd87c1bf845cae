package pipeline

import (
	"time"

	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

// Input is the events of one instant, such as those of one message.
type Input struct {
	Events []Event
	// Ack, if set, is called once the events are on disk, in order of input.
	Ack func()
	// Stalled, unless zero, is the silence of the Sender after which it may be
	// waiting for its acknowledgements.
	Sender  record.ID
	Stalled time.Duration
}

// Kind is what an event says about its sensor.
type Kind int

const (
	// Measured is a reading.
	Measured Kind = iota
	// Rejected is a reading that was found invalid, and only needs counting.
	Rejected
	// Excused says that a polled sensor delivers no more slots up to the stamp.
	Excused
	// CaughtUp says that no more readings of the sensor wait on their way.
	CaughtUp
)

// Event is one piece of news about one quantity of one room.
type Event struct {
	Kind     Kind
	Room     record.ID
	Quantity record.Quantity
	// Stamp is the time of arrival if left out.
	Stamp  time.Time
	Number float64
	// StampedBy is the sensor whose own clock gave the stamp, if any.
	StampedBy record.ID
	// These are as in an [ordering.Reading].
	Unstamped, Waited, Resent bool
	// Source may be nil.
	Source Source
}

// Source is where an event comes from.
type Source interface {
	// Refused is told of a reading whose stamp is of no use, and why.
	Refused(Event, ordering.Verdict)
}

// apply reports whether the event brought a value that its slot lacks.
func (p *Pipeline) apply(now ordering.Now, e Event) (isNews bool) {
	room, q, stamp := ordering.RoomID(e.Room), ordering.Quantity(e.Quantity), ordering.StampOf(e.Stamp)
	switch e.Kind {
	case Rejected:
		p.machine.Reject(room, q)
	case Excused:
		p.machine.Excuse(room, q, stamp)
	case CaughtUp:
		p.machine.CaughtUp(now, room, q)
	case Measured:
		if e.StampedBy == "" {
			stamp = p.ownStamp(now, e.Stamp)
		}
		value := ordering.Value{Quantity: q, Stamp: stamp, Number: e.Number, Unsynced: !now.Trusted && e.StampedBy == ""}
		value.Delay = time.Duration(p.machine.Time(now) - stamp)
		verdict := p.machine.Add(now, ordering.Reading{
			Room: room, Value: value, StampedBy: ordering.DeviceID(e.StampedBy), Unstamped: e.Unstamped, Waited: e.Waited, Resent: e.Resent,
		})
		if verdict > ordering.Repeat && e.Source != nil {
			e.Stamp = stamp.Time()
			e.Source.Refused(e, verdict)
		}
		return verdict == ordering.Accepted || verdict == ordering.Parked
	}
	return false
}
