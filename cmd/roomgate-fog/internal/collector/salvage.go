package collector

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/tidwall/gjson"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

// salvage finds the epoch and seq of a record that is broken further on. The
// seq is 0 if it cannot.
func salvage(payload []byte) (epoch record.Epoch, seq uint64) {
	if _, body, isAvro := protocol.CutAvroHeader(payload); isAvro {
		epoch, seq = salvageAvro(bytes.NewBuffer(body))
	} else {
		epoch = record.Epoch(gjson.GetBytes(payload, "epoch").Str)
		// A number that ends the payload may have been cut short.
		if number := gjson.GetBytes(payload, "seq"); number.Index+len(number.Raw) < len(payload) {
			seq, _ = strconv.ParseUint(number.Raw, 10, 64)
		}
	}
	if !record.ID(epoch).Valid() || seq > math.MaxInt64 {
		return "", 0
	}
	return epoch, seq
}

// salvageAvro reads the first fields of the schema: v, gateway, epoch and seq.
func salvageAvro(body *bytes.Buffer) (record.Epoch, uint64) {
	long := func() int64 {
		n, err := binary.ReadVarint(body)
		if err != nil || n < 0 {
			body.Reset()
			return 0
		}
		return n
	}
	text := func() []byte { return body.Next(int(min(long(), math.MaxInt32))) }
	long()
	text()
	epoch := record.Epoch(text())
	return epoch, uint64(long())
}
