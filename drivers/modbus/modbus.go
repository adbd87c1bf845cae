// Package modbus reads registers, coils and discrete inputs over Modbus RTU and
// TCP, and writes single holding registers.
//
// Neighbouring registers go in one request, and one that the device refuses
// costs only its own value. The protocol knows nothing but 16-bit words, so a
// wrong type, order or scale can give a wrong number that nothing here detects.
package modbus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/modbuswire"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/scan"
)

// Driver is `driver = "modbus"`.
var Driver = drivers.Driver{Name: name, Configure: configure, ConfigureOutput: configureOutput, Probe: scan.SerialProbe{AskAddress: identify}}

const (
	name = "modbus"
	// probeTimeout lets a scan try all 247 addresses in about a minute.
	probeTimeout = 200 * time.Millisecond
)

type device struct {
	client   modbuswire.Client
	channels []drivers.Channel
	blocks   []block // in the order they are asked for
}

func (d *device) Channels() []drivers.Channel { return d.channels }

// Start reads everything, since Modbus has no other probe that all devices know.
func (d *device) Start(ctx context.Context) error {
	_, err := d.Read(ctx)
	return err
}

// Read fails as a whole only if no request at all succeeds.
func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	var (
		values         []drivers.Value
		heard, success bool
	)
	for i := 0; i < len(d.blocks); i++ {
		data, err := d.readBlock(ctx, i)
		heard = heard || modbuswire.Answered(err)
		success = success || err == nil
		values = append(values, d.blocks[i].values(data, err)...)
		if modbuswire.Answered(err) {
			continue
		}
		// A dead device gets one timeout, not one for each request. But some
		// devices ignore just a request that they dislike, so that one goes last
		// from now on, and in halves if the device was there.
		unanswered, unasked := d.blocks[i], d.blocks[i+1:]
		for _, b := range unasked {
			values = append(values, b.values(nil, fmt.Errorf("not asked for, after %w", err))...)
		}
		last := []block{unanswered}
		if heard {
			last = unanswered.halves()
		}
		d.blocks = slices.Concat(d.blocks[:i], unasked, last)
		if !heard {
			return nil, err
		}
		break
	}
	if !success {
		return nil, values[0].Err
	}
	return values, nil
}

// readBlock reads block i, which it halves for good while the device refuses it.
func (d *device) readBlock(ctx context.Context, i int) ([]byte, error) {
	for {
		b := d.blocks[i]
		data, err := d.client.Read(ctx, b[0].table, uint16(b[0].address), uint16(b.count()))
		if len(b) == 1 || !mayBeOneRegister(err) {
			return data, err
		}
		d.blocks = slices.Replace(d.blocks, i, i+1, b.halves()...)
	}
}

// mayBeOneRegister reports whether a smaller request might not meet err.
func mayBeOneRegister(err error) bool {
	return errors.Is(err, modbuswire.IllegalDataAddress) || errors.Is(err, modbuswire.IllegalDataValue) || errors.Is(err, modbuswire.DeviceFailure)
}

// values decodes the block's data, or gives each field the request's error.
func (b block) values(data []byte, requestErr error) []drivers.Value {
	values := make([]drivers.Value, len(b))
	for i, f := range b {
		value := drivers.Value{Channel: f.channel, Err: requestErr}
		if requestErr == nil {
			value.Number, value.Err = f.decode(data[2*(f.address-b[0].address):])
		}
		// "holding:40001" is a real address on some devices, so only a refusal shows it to be a slip.
		if meant, ok := fromManual(strconv.Itoa(f.address)); ok && meant.table.HoldsBits() == f.table.HoldsBits() && errors.Is(value.Err, modbuswire.IllegalDataAddress) {
			value.Err = fmt.Errorf("%w; if %d is the manual's register number, write %q", value.Err, f.address, meant)
		}
		if value.Err != nil {
			value.Err = fmt.Errorf("%s: %w", f.channel, value.Err)
		}
		values[i] = value
	}
	return values
}

// identify reads one register. A refusal proves a device as well as a value does.
func identify(ctx context.Context, port *serialbus.Port, address int) (drivers.Finding, error) {
	client := modbuswire.Client{Line: modbuswire.RTU(port), Unit: modbuswire.Unit(address), Timeout: probeTimeout, Priority: serialbus.WhenIdle}
	_, err := client.Read(ctx, modbuswire.Holding, 0, 1)
	switch {
	case modbuswire.Answered(err):
		return drivers.Finding{
			Driver: name,
			Note:   fmt.Sprintf("a Modbus device at address %d; replace the read with the registers in its manual", address),
			Keys:   []string{fmt.Sprintf("address = %d", address), `read.register = { from = "holding:0" }`},
		}, nil
	case errors.Is(err, modbuswire.ErrGarbled):
		return drivers.Finding{Note: err.Error()}, nil
	case errors.Is(err, modbuswire.ErrNoAnswer), errors.As(err, new(modbuswire.Exception)):
		return drivers.Finding{}, nil
	}
	return drivers.Finding{}, err
}
