// Package all lists the drivers that the gateway is built with.
package all

import "roomgate/drivers"

// Drivers returns every driver, sorted by name.
func Drivers() []drivers.Driver {
	return []drivers.Driver{}
}
