package modbus

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"roomgate/drivers"
)

// dataType is how a value is encoded, spelled as in the configuration.
type dataType string

const (
	typeUint16  dataType = "uint16"
	typeInt16   dataType = "int16"
	typeUint32  dataType = "uint32"
	typeInt32   dataType = "int32"
	typeFloat32 dataType = "float32"
)

// widths is the number of registers that each type takes.
var widths = map[dataType]int{typeUint16: 1, typeInt16: 1, typeUint32: 2, typeInt32: 2, typeFloat32: 2}

// byteOrder gives a value's bytes as they come on the wire. A is the most significant.
type byteOrder string

var orders = []byteOrder{"ABCD", "CDAB", "BADC", "DCBA"}

// wordOrders are the short names that a value of one register may use.
var wordOrders = map[byteOrder]byteOrder{"AB": "ABCD", "BA": "BADC"}

func (o byteOrder) swapsBytes() bool            { return o[0] > o[1] }
func (o byteOrder) withWordsSwapped() byteOrder { return o[2:] + o[:2] }

// field is one value in a device's registers.
type field struct {
	channel drivers.ChannelName
	register
	dataType dataType
	order    byteOrder
}

// end is the address after the field's last register.
func (f field) end() int { return f.address + widths[f.dataType] }

// readField reports what is wrong with a read to its settings.
func readField(read drivers.Read) (f field, ok bool) {
	settings := read.Settings
	ok = true
	reject := func(key, format string, args ...any) {
		settings.Reject(key, format, args...)
		ok = false
	}
	usual := typeUint16
	if read.Signed {
		usual = typeInt16
	}
	f = field{
		channel:  read.From,
		dataType: dataType(settings.String("type", string(usual))),
		order:    byteOrder(strings.ToUpper(settings.String("order", string(orders[0])))),
	}
	if widths[f.dataType] == 0 {
		reject("type", `%q is not a type; use "uint16", "int16", "uint32", "int32" or "float32"`, f.dataType)
	}
	if widths[f.dataType] == 1 && (f.order == "AB" || f.order == "BA") {
		f.order = wordOrders[f.order]
	}
	if !slices.Contains(orders, f.order) {
		reject("order", `%q is not a byte order; use "ABCD" (high word first), "CDAB" (low word first), "BADC" or "DCBA"`, f.order)
	}
	var err error
	if f.register, err = parseRegister(string(read.From)); err != nil {
		reject("from", "%v", err)
	} else if f.end() > math.MaxUint16+1 {
		reject("from", "a %s takes two registers, and 65535 is the last; check the address", f.dataType)
	}
	if f.table.HoldsBits() {
		f.dataType, f.order = typeUint16, orders[0]
		for _, key := range []string{"type", "order"} {
			if settings.Has(key) {
				reject(key, "%v is one bit, which reads as 0 or 1; remove the key", f.register)
			}
		}
	}
	return f, ok
}

// decode takes the field's registers from the start of data.
func (f field) decode(data []byte) (float64, error) {
	word := binary.BigEndian.Uint16(data)
	if f.order.swapsBytes() {
		word = bits.ReverseBytes16(word)
	}
	switch f.dataType {
	case typeUint16:
		return float64(word), nil
	case typeInt16:
		return float64(int16(word)), nil
	case typeInt32:
		return float64(int32(f.order.join(data))), nil
	case typeUint32:
		return float64(f.order.join(data)), nil
	}
	return f.decodeFloat(data)
}

func (o byteOrder) join(data []byte) (joined uint32) {
	for i, letter := range o {
		joined |= uint32(data[i]) << (8 * ('D' - letter))
	}
	return joined
}

func (o byteOrder) float(data []byte) float64 {
	// By way of the shortest decimal, 21.7 stays 21.7 rather than 21.700000762939453.
	shortest := strconv.FormatFloat(float64(math.Float32frombits(o.join(data))), 'g', -1, 32)
	number, _ := strconv.ParseFloat(shortest, 64) // It reads whatever FormatFloat writes.
	return number
}

func (f field) decodeFloat(data []byte) (float64, error) {
	number := f.order.float(data)
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, errors.New("holds no number, which is how many devices flag a faulty probe; otherwise check type and order")
	}
	// The wrong word order tends to give almost zero, which is a plausible air flow.
	if number != 0 && math.Abs(number) < 1e-12 {
		other := f.order.withWordsSwapped()
		if meant := other.float(data); math.Abs(meant) >= 0.01 && math.Abs(meant) <= 1e6 {
			return 0, fmt.Errorf("reads %.2g, but %v with order = %q; check the order", number, meant, other)
		}
	}
	return number, nil
}
