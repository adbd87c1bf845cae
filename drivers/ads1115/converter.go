package ads1115

import (
	"context"
	"errors"
	"fmt"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
)

// converter is one chip, which the sensors on its inputs use in turn.
type converter struct {
	i2cbus.Device
	// turn is full while a sensor has the chip: there is one result register.
	turn chan struct{}

	// These are set while sensors are configured.
	supply  float64
	readers [4]string
}

// borrowConverter returns the chip that the sensor's keys select.
func borrowConverter(setup drivers.Setup) *converter {
	chip, placed := i2cbus.Share(setup, name, addresses...)
	create := func() *converter { return &converter{Device: chip, turn: make(chan struct{}, 1)} }
	if !placed {
		return create()
	}
	return drivers.Borrow(setup.Buses, name+":"+chip.String(), create)
}

// Close has nothing to do: the bus is closed by itself.
func (*converter) Close() error { return nil }

// take waits for the chip. Unless it fails, call release.
func (c *converter) take(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			return ctx.Err()
		}
		return fmt.Errorf("no turn at %s came in time (%w); see the errors of the other sensors on that chip", c.Device, ctx.Err())
	}
}

func (c *converter) release() { <-c.turn }
