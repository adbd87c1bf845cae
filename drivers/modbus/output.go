package modbus

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"roomgate/drivers"
	"roomgate/drivers/internal/modbuswire"
)

// output is one holding register. Its value is its number times scale, plus offset.
type output struct {
	client modbuswire.Client
	field
	scale, offset float64
}

func configureOutput(setup drivers.Setup) drivers.Output {
	settings := setup.Settings
	o := &output{client: newClient(setup), scale: settings.Float("scale", 1), offset: settings.Float("offset", 0)}
	if o.scale == 0 {
		settings.Reject("scale", "0 would make every value the same; give the factor, or remove the key")
		o.scale = 1
	}
	o.dataType = dataType(settings.String("type", string(typeUint16)))
	if widths[o.dataType] != 1 {
		settings.Reject("type", `%.70q cannot be written, as an output is one register; use "uint16" or "int16"`, o.dataType)
	}
	order := strings.ToUpper(settings.String("order", "AB"))
	o.order = wordOrders[byteOrder(order)]
	if o.order == "" {
		settings.Reject("order", `%.70q is not the byte order of one register; use "AB" (high byte first) or "BA"`, order)
	}
	var err error
	o.register, err = parseRegister(settings.String("to", ""))
	if !settings.Has("to") {
		settings.Reject("to", `is missing; name the register, as in to = "holding:7"`)
	} else if err != nil {
		settings.Reject("to", "%v", err)
	} else if o.table != modbuswire.Holding {
		settings.Reject("to", `%v cannot be written; name a holding register, as in "holding:7"`, o.register)
	}
	return o
}

func (o *output) Check(value float64) error {
	_, err := o.encode(value)
	return err
}

func (o *output) valueOf(number float64) float64 { return number*o.scale + o.offset }

// encode refuses to round, or the device would get a value that nobody asked for.
func (o *output) encode(value float64) (word uint16, err error) {
	least, most := 0.0, float64(math.MaxUint16)
	if o.dataType == typeInt16 {
		least, most = math.MinInt16, math.MaxInt16
	}
	exact := (value - o.offset) / o.scale
	number := math.Round(exact)
	switch low, high := o.valueOf(least), o.valueOf(most); {
	case math.IsNaN(number) || number < least || number > most:
		return 0, fmt.Errorf("%g does not fit the register, which as %s with scale %g holds %.12g to %.12g; change the value, or the type or scale",
			value, o.dataType, o.scale, min(low, high), max(low, high))
	case math.Abs(exact-number) > 1e-6:
		return 0, fmt.Errorf("%g lies between the register's steps of %g; use %.12g or %.12g",
			value, math.Abs(o.scale), o.valueOf(math.Floor(exact)), o.valueOf(math.Ceil(exact)))
	}
	word = uint16(int32(number))
	if o.order.swapsBytes() {
		word = bits.ReverseBytes16(word)
	}
	return word, nil
}

// Set reads back even after a write that got no answer, as only the answer may
// have been lost.
func (o *output) Set(ctx context.Context, value float64) error {
	word, err := o.encode(value)
	if err != nil {
		return err
	}
	writeErr := o.client.Write(ctx, uint16(o.address), word)
	if writeErr != nil && modbuswire.Answered(writeErr) {
		return fmt.Errorf("the device refused the write, so check in its manual that the register takes this value with function 06: %v: %w", o.register, writeErr)
	}
	data, readErr := o.client.Read(ctx, modbuswire.Holding, uint16(o.address), 1)
	switch {
	case readErr != nil && writeErr != nil:
		return fmt.Errorf("%v may or may not have been written, and the write is not repeated: %w", o.register, writeErr)
	case readErr != nil:
		return fmt.Errorf("%v was written, but cannot be read back: %w", o.register, readErr)
	case binary.BigEndian.Uint16(data) == word:
		return nil
	}
	number, _ := o.decode(data) // Any word is a 16-bit number.
	if writeErr != nil {
		return fmt.Errorf("%v holds %.12g, and the write is not repeated: %w", o.register, o.valueOf(number), writeErr)
	}
	return fmt.Errorf("%v was written, but holds %.12g and not %g; the device may have limits of its own, or be under local control", o.register, o.valueOf(number), value)
}
