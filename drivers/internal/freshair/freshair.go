// Package freshair is for CO2 sensors whose only calibration takes their
// present air as 400 ppm. It checks the operator's reference, but cannot check the air.
package freshair

import "fmt"

const (
	// PPM is what such a sensor reads after its calibration.
	PPM = 400
	// tolerance admits outdoor air, and is about these sensors' own accuracy.
	tolerance = 50
)

// Check refuses a reference that is too far from [PPM].
func Check(sensor string, ppm int) error {
	if ppm < PPM-tolerance || ppm > PPM+tolerance {
		return fmt.Errorf("the %s can be calibrated only to %d ppm, not to %d; keep it in outdoor air for 20 minutes and use --ppm %d, or correct it with offset",
			sensor, PPM, ppm, PPM)
	}
	return nil
}

// Outcome tells the operator what became of a calibration in air of ppm.
func Outcome(sensor string, ppm, readingBefore int) string {
	outcome := fmt.Sprintf("The %s read %d ppm and now takes this air as %d ppm.", sensor, readingBefore, PPM)
	if ppm != PPM {
		outcome += fmt.Sprintf(" It cannot be calibrated to any other value; to have it read %d, set read.co2 = { offset = %d }.", ppm, ppm-PPM)
	}
	return outcome
}
