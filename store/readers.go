package store

import (
	"encoding/binary"
	"strings"
	"time"
)

// Reader names someone with a place of their own in the outbox. It holds no "/".
type Reader string

// Place is how far a reader has come.
type Place struct {
	// Through is the last record that it is through with, and Sent the last that
	// it has passed on. It may have to send those between again.
	Through, Sent Seq
	// Awaits is set if it awaits a receipt for those.
	Awaits bool
	// KeptUntil is the uptime at which a reader that is gone is forgotten, or zero.
	KeptUntil time.Duration
}

// Delivered returns the last record that the reader does not miss if it goes.
func (p Place) Delivered() Seq {
	if p.Awaits {
		return p.Through
	}
	return p.Sent
}

// A place is two entries: Through, and the rest, which may be absent.
const moreSuffix = "/more"

type more struct {
	Sent      Seq
	Awaits    bool
	KeptUntil time.Duration
}

// Places returns what SetPlace has stored.
func (w *Writer) Places() map[Reader]Place {
	places := map[Reader]Place{}
	for key, value := range w.scan(cursorsBucket, nil) {
		name, isMore := strings.CutSuffix(string(key), moreSuffix)
		place := places[Reader(name)]
		if isMore {
			var m more
			_, _ = binary.Decode(value, binary.BigEndian, &m) // It has passed its checksum.
			place.Sent, place.Awaits, place.KeptUntil = m.Sent, m.Awaits, m.KeptUntil
		} else {
			place.Through = Seq(numberIn(value))
		}
		place.Sent = max(place.Sent, place.Through)
		places[Reader(name)] = place
	}
	return places
}

// SetPlace stores a reader's place.
func (w *Writer) SetPlace(reader Reader, p Place) {
	value, _ := binary.Append(nil, binary.BigEndian, more{p.Sent, p.Awaits, p.KeptUntil}) // Its size is fixed.
	w.setNumber(cursorsBucket, string(reader), uint64(p.Through))
	w.put(cursorsBucket, []byte(reader+moreSuffix), value)
}

// ForgetPlace undoes SetPlace.
func (w *Writer) ForgetPlace(reader Reader) {
	w.delete(cursorsBucket, []byte(reader))
	w.delete(cursorsBucket, []byte(reader+moreSuffix))
}
