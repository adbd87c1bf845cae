// Package scan sweeps a bus with the probes that drivers bring along.
//
// It knows no driver. It decides where and in which order to probe, and takes
// turns with the sensors that are running on the bus. It cannot tell which room
// a device is in.
package scan

import "roomgate/drivers"

// OptionError is a scan that was asked for wrongly, and so touched nothing.
type OptionError struct{ error }

// probesOf returns the probes of one medium, in the order of their drivers.
func probesOf[P drivers.Probe](available []drivers.Driver) (probes []P) {
	for _, driver := range available {
		if probe, ok := driver.Probe.(P); ok {
			probes = append(probes, probe)
		}
	}
	return probes
}
