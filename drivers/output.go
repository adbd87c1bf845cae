package drivers

import "context"

// Output is a setting of a device that the gateway may write. Its methods are
// called one at a time.
type Output interface {
	// Check says why the device cannot hold exactly this value, if it cannot.
	Check(value float64) error
	// Set writes the value at most once, and succeeds only if the device is
	// then found to hold it.
	Set(ctx context.Context, value float64) error
}
