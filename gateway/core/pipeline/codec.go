package pipeline

import (
	"encoding/binary"
	"math"
	"slices"

	"roomgate/gateway/model/record"
)

// shortNames are stored as their index plus one, and other quantities as zero
// and their name. The list is part of the store's format: only append.
var shortNames = []record.Quantity{
	record.CO2, record.Temperature, record.SupplyTemperature, record.AirFlow,
	record.Humidity, record.Damper, record.Pressure, record.People,
}

func appendInt[N ~int | ~int64 | ~uint64](b []byte, n N) []byte {
	return binary.AppendVarint(b, int64(n))
}

func appendFloat(b []byte, f float64) []byte {
	return binary.BigEndian.AppendUint64(b, math.Float64bits(f))
}

func appendText[S ~string](b []byte, s S) []byte { return append(appendInt(b, len(s)), s...) }

// appendFlags packs up to eight flags into a byte, the first in its lowest bit.
func appendFlags(b []byte, flags ...bool) []byte {
	var packed byte
	for i, set := range flags {
		if set {
			packed |= 1 << i
		}
	}
	return append(b, packed)
}

func appendQuantity[S ~string](b []byte, q S) []byte {
	index := slices.Index(shortNames, record.Quantity(q))
	if b = appendInt(b, index+1); index < 0 {
		b = appendText(b, q)
	}
	return b
}

// decoder undoes the append functions. Past the end of its data, or after
// anything malformed, it returns zeros and is bad.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) take(n int) []byte {
	if n > len(d.rest) {
		d.rest, d.bad = nil, true
		return make([]byte, n)
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) int() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.rest, d.bad = nil, true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// count reads the length of a list whose items take a byte or more.
func (d *decoder) count() int {
	n := d.int()
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.bad = nil, true
		return 0
	}
	return int(n)
}

func (d *decoder) float() float64 { return math.Float64frombits(binary.BigEndian.Uint64(d.take(8))) }

func (d *decoder) text() string { return string(d.take(d.count())) }

func (d *decoder) flags(flags ...*bool) {
	packed := d.take(1)[0]
	for i, flag := range flags {
		*flag = packed&(1<<i) != 0
	}
}

func (d *decoder) quantity() record.Quantity {
	if index := d.int(); index > 0 && index <= int64(len(shortNames)) {
		return shortNames[index-1]
	}
	return record.Quantity(d.text())
}
