package drivers

import "context"

// Calibrator is a polled CO2 sensor that takes a forced recalibration.
type Calibrator interface {
	Polled
	// Calibrate tells the running device that its air holds ppm of CO2, and
	// leaves it measuring. The outcome is a sentence for the operator.
	Calibrate(ctx context.Context, ppm int) (outcome string, err error)
}
