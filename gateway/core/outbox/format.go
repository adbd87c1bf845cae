package outbox

import (
	"roomgate/gateway/core/internal/codec"
	"roomgate/gateway/model/record"
	"roomgate/store"
)

// A record in the outbox: its place, so that a topic needs no parsing, then
// its JSON to the end of the value.

func appendQueued(b []byte, rec *record.Transaction) []byte {
	return rec.AppendJSON(codec.AppendText(codec.AppendText(codec.AppendText(b, rec.Building), rec.Floor), rec.Room))
}

// Decode reads a stored record.
func Decode(queued store.Queued) (Queued, bool) {
	d := codec.Decoder{Rest: queued.Record}
	rec := Queued{Seq: uint64(queued.Seq), Building: record.ID(d.Text()), Floor: record.ID(d.Text()), Room: record.ID(d.Text())}
	rec.JSON = d.Rest
	return rec, !d.Bad
}
