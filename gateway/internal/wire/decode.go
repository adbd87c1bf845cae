package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/avro"

	"roomgate/gateway/record"
)

const (
	// MaxRecord is the longest payload of a record, and of a schema.
	MaxRecord = 256 << 10
	// MaxParts is the most parts of one record.
	MaxParts = 4096
	// maxSchemas is the most foreign schemas that a decoder keeps.
	maxSchemas = 64
)

// ErrUnknownSchema is returned for an Avro record whose writer schema has not
// been added. The record may be sound: the schema can come later.
var ErrUnknownSchema = errors.New("its Avro schema is unknown")

// Decoder reads records in either encoding. The zero value knows AvroSchema.
// It is not safe for concurrent use.
type Decoder struct {
	own     *avro.Schema
	foreign map[Fingerprint]*avro.Schema
}

func (d *Decoder) reader() *avro.Schema {
	if d.own == nil {
		d.own, d.foreign = avro.MustParse(AvroSchema), map[Fingerprint]*avro.Schema{}
	}
	return d.own
}

// AddSchema learns the payload of a schema topic. Beyond 64 it forgets another.
func (d *Decoder) AddSchema(text []byte) (f Fingerprint, err error) {
	if len(text) > MaxRecord {
		return f, tooLong(MaxRecord)
	}
	writer, err := avro.Parse(string(text))
	if err != nil {
		return f, fmt.Errorf("it is no Avro schema: %w", err)
	}
	resolved, err := avro.Resolve(writer, d.reader())
	if err != nil {
		return f, fmt.Errorf("it is not the schema of a transaction: %w", err)
	}
	sum := avro.NewRabin()
	sum.Write(writer.Canonical())
	binary.LittleEndian.PutUint64(f[:], sum.Sum64())
	for other := range d.foreign {
		if len(d.foreign) >= maxSchemas && d.foreign[f] == nil {
			delete(d.foreign, other)
		}
	}
	d.foreign[f] = resolved
	return f, nil
}

// Decode reads and checks a record or a part. It ignores fields that it does not know.
func (d *Decoder) Decode(payload []byte) (tx record.Transaction, err error) {
	switch {
	case len(payload) > MaxRecord:
		err = tooLong(MaxRecord)
	case bytes.HasPrefix(payload, []byte(avroMagic)):
		tx, err = d.decodeAvro(payload)
	default:
		err = json.Unmarshal(payload, &tx)
	}
	if err != nil {
		return record.Transaction{}, err
	}
	return tx, check(&tx)
}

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
		if schema = d.foreign[f]; schema == nil {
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

func check(tx *record.Transaction) error {
	badName := func(q record.Quantity) bool { return !record.ID(q).Valid() }
	badValue := func(v record.Value) bool {
		return badName(v.Quantity) || math.IsNaN(v.Number) || math.IsInf(v.Number, 0)
	}
	badQuery := func(q record.QueryResult) bool {
		return badValue(record.Value{Quantity: record.Quantity(q.ID), Number: q.Value})
	}
	o := tx.Occupancy
	switch {
	case tx.Version < record.Version:
		return errors.New(`"v" is missing`)
	case !valid(tx.Gateway, record.ID(tx.Epoch), tx.Building, tx.Floor, tx.Room):
		return errors.New(`one of "gateway", "epoch", "building", "floor" and "room" is missing or no id`)
	case tx.Seq == 0 || tx.Seq > math.MaxInt64 || tx.Rev < 0 || tx.Rev > math.MaxInt32:
		return errors.New(`"seq" or "rev" is out of range`)
	case tx.Time.IsZero() || tx.Time.UTC().Year() < 1 || tx.Time.UTC().Year() > 9999:
		return errors.New(`"time" is missing or out of range`)
	case slices.ContainsFunc(slices.Concat(tx.Values, tx.Held, tx.Imputed), badValue) || slices.ContainsFunc(tx.Missing, badName):
		return errors.New("a quantity's name is no id, or its number is not finite")
	case slices.ContainsFunc(tx.Queries, badQuery):
		return errors.New("a query's id is none, or its value is not finite")
	case o != nil && !(o.Count >= 0 && o.Count <= math.MaxInt32 && o.Confidence >= 0 && o.Confidence <= 1):
		return errors.New(`"occupancy" is out of range`)
	case tx.Part < 0 || tx.Part > tx.Parts || tx.Parts > MaxParts || tx.Parts > 0 && (tx.Part == 0 || len(tx.Values) > 1):
		return errors.New(`"part" does not fit "parts", or a part has several values`)
	}
	return nil
}

func valid(ids ...record.ID) bool {
	return !slices.ContainsFunc(ids, func(id record.ID) bool { return !id.Valid() })
}

func tooLong(limit int) error { return fmt.Errorf("it is longer than %d KiB", limit>>10) }
