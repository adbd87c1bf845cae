package sensors

import (
	"context"
	"fmt"
	"slices"

	"roomgate/drivers"
	"roomgate/gateway/config"
	"roomgate/gateway/model/record"
)

type output struct {
	config.Output
	device drivers.Output
}

// SetOutput writes an output in turn with the sensors on its bus. It must not
// run beside another call of itself, nor while the set is being taken over.
func (set *Set) SetOutput(ctx context.Context, id record.ID, value float64) error {
	i := slices.IndexFunc(set.outputs, func(o output) bool { return o.ID == id })
	if i < 0 {
		return fmt.Errorf("there is no output %q; declare it in an [[output]] table of the gateway's configuration, and reload", id)
	}
	output := set.outputs[i]
	if within := output.Min <= value && value <= output.Max; !within {
		return fmt.Errorf("%g is outside the %g to %g that output %q allows; send a value within, or change min and max in its table", value, output.Min, output.Max, id)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return output.device.Set(ctx, value)
}

func sameOutput(a, b output) bool { return a.Definition == b.Definition }
