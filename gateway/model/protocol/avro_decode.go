package protocol

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/avro"

	"roomgate/gateway/model/record"
)

type avroRecord struct {
	Version   int                  `avro:"v"`
	Gateway   record.ID            `avro:"gateway"`
	Epoch     record.Epoch         `avro:"epoch"`
	Seq       uint64               `avro:"seq"`
	Time      time.Time            `avro:"time"`
	Building  record.ID            `avro:"building"`
	Floor     record.ID            `avro:"floor"`
	Room      record.ID            `avro:"room"`
	Rev       int                  `avro:"rev"`
	Late      bool                 `avro:"late"`
	Clock     record.Clock         `avro:"clock"`
	Values    map[string]float64   `avro:"values"`
	Held      map[string]float64   `avro:"held"`
	Missing   []record.Quantity    `avro:"missing"`
	Imputed   map[string]float64   `avro:"imputed"`
	Occupancy *avroOccupancy       `avro:"occupancy"`
	Queries   map[string]avroQuery `avro:"queries"`
	WaitMS    int64                `avro:"wait_ms"`
	Part      int                  `avro:"part"`
	Parts     int                  `avro:"parts"`
}

type avroOccupancy struct {
	Class      record.Class `avro:"class"`
	Range      string       `avro:"range"`
	Count      int          `avro:"count"`
	Occupied   bool         `avro:"occupied"`
	Confidence float64      `avro:"confidence"`
	Model      record.Model `avro:"model"`
}

type avroQuery struct {
	Value float64 `avro:"value"`
	Alert bool    `avro:"alert"`
}

func queriesOf(results map[string]avroQuery) (queries record.Queries) {
	for _, id := range slices.Sorted(maps.Keys(results)) {
		queries = append(queries, record.QueryResult{ID: record.ID(id), Value: results[id].Value, Alert: results[id].Alert})
	}
	return queries
}

func (d *Decoder) decodeAvro(payload []byte) (record.Transaction, error) {
	f, body, err := avro.SingleObjectFingerprint(payload)
	if err != nil {
		return record.Transaction{}, err
	}
	schema := d.reader()
	if f != AvroFingerprint {
		schema = d.foreign[f]
		if schema == nil {
			return record.Transaction{}, fmt.Errorf("%w: %v", ErrUnknownSchema, Fingerprint(f))
		}
	}
	var r avroRecord
	if rest, err := schema.Decode(body, &r); err != nil {
		return record.Transaction{}, err
	} else if len(rest) > 0 {
		return record.Transaction{}, errors.New("bytes follow the record")
	}
	return record.Transaction{
		Version: r.Version, Gateway: r.Gateway, Epoch: r.Epoch, Seq: r.Seq, Time: r.Time,
		Building: r.Building, Floor: r.Floor, Room: r.Room, Rev: r.Rev, Late: r.Late, Clock: r.Clock,
		Values: valuesOf(r.Values), Held: valuesOf(r.Held), Imputed: valuesOf(r.Imputed),
		Missing: append([]record.Quantity(nil), r.Missing...), Occupancy: (*record.Occupancy)(r.Occupancy),
		Queries: queriesOf(r.Queries), WaitMS: r.WaitMS, Part: r.Part, Parts: r.Parts,
	}, nil
}

func valuesOf(numbers map[string]float64) (values record.Values) {
	for q, number := range numbers {
		values = append(values, record.Value{Quantity: record.Quantity(q), Number: number})
	}
	sortValues(values)
	return values
}
