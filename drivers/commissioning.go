package drivers

import "context"

// Calibrator is a polled CO2 sensor that takes a forced recalibration.
type Calibrator interface {
	Polled
	// Calibrate tells the running device that its air holds ppm of CO2, and
	// leaves it measuring. The outcome is a sentence for the operator.
	Calibrate(ctx context.Context, ppm int) (outcome string, err error)
}

// Finding is a device that answered a scan.
type Finding struct {
	// Driver is empty when something answered that no driver reads.
	Driver string
	// Note says what answered, and how sure that is.
	Note string
	// Keys are the lines of its [[sensor]] table, such as `address = 0x45`,
	// without id, room and driver.
	Keys []string
}
