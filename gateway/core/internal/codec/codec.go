// Package codec writes and reads the parts of the store's values.
//
// Users' files hold them, so a change that earlier releases would misread takes
// a new format version in package store, and a migration. Reading never panics.
package codec

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

// shortNames are stored as their index plus one, and other quantities as zero
// and their name. The list is part of the store's format: only append.
var shortNames = []record.Quantity{
	record.CO2, record.Temperature, record.SupplyTemperature, record.AirFlow,
	record.Humidity, record.Damper, record.Pressure, record.People,
	record.Motion, record.Presence, record.Door, record.Window, record.PeopleIn, record.PeopleOut, record.Power,
	record.LightingPower, record.Light, record.Sound, record.WiFiDevices, record.FanSpeed, record.Battery,
}

// AppendInt writes a varint.
func AppendInt[N ~int | ~int64 | ~uint64](b []byte, n N) []byte {
	return binary.AppendVarint(b, int64(n))
}

// AppendFloat writes all eight bytes.
func AppendFloat(b []byte, f float64) []byte {
	return binary.BigEndian.AppendUint64(b, math.Float64bits(f))
}

// AppendText writes the length, then the bytes.
func AppendText[S ~string | ~[]byte](b []byte, s S) []byte { return append(AppendInt(b, len(s)), s...) }

// AppendFlags packs up to eight flags into a byte, the first in its lowest bit.
func AppendFlags(b []byte, flags ...bool) []byte {
	var packed byte
	for i, set := range flags {
		if set {
			packed |= 1 << i
		}
	}
	return append(b, packed)
}

// AppendQuantity writes a known one in a byte.
func AppendQuantity[S ~string](b []byte, q S) []byte {
	index := slices.Index(shortNames, record.Quantity(q))
	b = AppendInt(b, index+1)
	if index < 0 {
		b = AppendText(b, q)
	}
	return b
}

// Decoder undoes the append functions. Past the end of its data, or after
// anything malformed, it returns zeros and is bad.
type Decoder struct {
	Rest []byte
	Bad  bool
}

// Take returns the next n bytes as they are.
func (d *Decoder) Take(n int) []byte {
	if n > len(d.Rest) {
		d.Rest, d.Bad = nil, true
		return make([]byte, n)
	}
	taken := d.Rest[:n]
	d.Rest = d.Rest[n:]
	return taken
}

// Int undoes AppendInt.
func (d *Decoder) Int() int64 {
	n, size := binary.Varint(d.Rest)
	if size <= 0 {
		d.Rest, d.Bad = nil, true
		return 0
	}
	d.Rest = d.Rest[size:]
	return n
}

// Duration reads a number of units.
func (d *Decoder) Duration(unit time.Duration) time.Duration {
	n := d.Int()
	length := time.Duration(n) * unit
	if unit != 0 && int64(length/unit) != n {
		d.Rest, d.Bad = nil, true
		return 0
	}
	return length
}

// Count reads the length of a list whose items take a byte or more.
func (d *Decoder) Count() int {
	n := d.Int()
	if n < 0 || n > int64(len(d.Rest)) {
		d.Rest, d.Bad = nil, true
		return 0
	}
	return int(n)
}

// Float undoes AppendFloat.
func (d *Decoder) Float() float64 { return math.Float64frombits(binary.BigEndian.Uint64(d.Take(8))) }

// Text undoes AppendText.
func (d *Decoder) Text() string { return string(d.Bytes()) }

// Bytes is Text without a copy.
func (d *Decoder) Bytes() []byte { return d.Take(d.Count()) }

// Flags undoes AppendFlags.
func (d *Decoder) Flags(flags ...*bool) {
	packed := d.Take(1)[0]
	for i, flag := range flags {
		*flag = packed&(1<<i) != 0
	}
}

// Quantity undoes AppendQuantity.
func (d *Decoder) Quantity() record.Quantity {
	if index := d.Int(); index > 0 && index <= int64(len(shortNames)) {
		return shortNames[index-1]
	}
	return record.Quantity(d.Text())
}

// AppendValue stores the stamp relative to base, which makes it short.
func AppendValue(b []byte, v ordering.Value, base ordering.Stamp) []byte {
	b = AppendInt(AppendQuantity(b, v.Quantity), v.Stamp-base)
	b = AppendInt(b, v.Delay.Milliseconds())
	b = AppendFlags(AppendFloat(b, v.Number), v.Unsynced, v.Held, v.New, v.Fold != nil)
	if f := v.Fold; f != nil {
		b = AppendStamps(AppendFloat(AppendFloat(AppendInt(b, f.Count), f.Last), f.Own), f.Earlier, v.Stamp)
	}
	return b
}

// AppendStamps stores each relative to the one before, and the first to base.
func AppendStamps(b []byte, stamps []ordering.Stamp, base ordering.Stamp) []byte {
	b = AppendInt(b, len(stamps))
	for _, stamp := range stamps {
		b, base = AppendInt(b, stamp-base), stamp
	}
	return b
}

// Stamps undoes AppendStamps.
func (d *Decoder) Stamps(base ordering.Stamp) (stamps []ordering.Stamp) {
	for range d.Count() {
		base += ordering.Stamp(d.Int())
		stamps = append(stamps, base)
	}
	return stamps
}

// Value undoes AppendValue.
func (d *Decoder) Value(base ordering.Stamp) ordering.Value {
	v := ordering.Value{Quantity: ordering.Quantity(d.Quantity()), Stamp: base + ordering.Stamp(d.Int())}
	v.Delay, v.Number = d.Duration(time.Millisecond), d.Float()
	var folded bool
	d.Flags(&v.Unsynced, &v.Held, &v.New, &folded)
	if folded {
		v.Fold = &ordering.Fold{Count: int(d.Int()), Last: d.Float(), Own: d.Float(), Earlier: d.Stamps(v.Stamp)}
	}
	return v
}

// AppendValues writes their number, then each.
func AppendValues(b []byte, values []ordering.Value, slot ordering.Stamp) []byte {
	b = AppendInt(b, len(values))
	for _, v := range values {
		b = AppendValue(b, v, slot)
	}
	return b
}

// Values undoes AppendValues.
func (d *Decoder) Values(slot ordering.Stamp) []ordering.Value {
	values := make([]ordering.Value, d.Count())
	for i := range values {
		values[i] = d.Value(slot)
	}
	return values
}
