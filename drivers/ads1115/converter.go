package ads1115

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
)

// converter is one chip, which the sensors on its inputs use in turn.
type converter struct {
	i2cbus.Device
	// turn is held while a sensor has the chip: there is one result register.
	turn *semaphore.Weighted

	// These are set while sensors are configured.
	supply  float64
	readers [4]string
}

// borrowConverter returns the chip that the sensor's keys select.
func borrowConverter(setup drivers.Setup) *converter {
	chip, placed := i2cbus.Share(setup, name, addresses...)
	create := func() *converter { return &converter{Device: chip, turn: semaphore.NewWeighted(1)} }
	if !placed {
		return create()
	}
	return drivers.Borrow(setup.Buses, name+":"+chip.String(), create)
}

// Close has nothing to do: the bus is closed by itself.
func (*converter) Close() error { return nil }

// take waits for the chip. Unless it fails, call release.
func (c *converter) take(ctx context.Context) error {
	err := c.turn.Acquire(ctx, 1)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no turn at %s came in time (%w); see the errors of the other sensors on that chip", c.Device, err)
	}
	return err
}

func (c *converter) release() { c.turn.Release(1) }
