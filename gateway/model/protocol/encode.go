package protocol

import "roomgate/gateway/model/record"

// Encoding is the form of a record's payload.
type Encoding string

// The encodings. The zero value acts as JSON.
const (
	JSON Encoding = "json"
	Avro Encoding = "avro"
)

// Append appends a record or a part.
func (e Encoding) Append(b []byte, tx *record.Transaction) []byte {
	if e == Avro {
		return appendAvro(b, tx)
	}
	return tx.AppendJSON(b)
}
