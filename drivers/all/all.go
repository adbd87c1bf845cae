// Package all lists the drivers that the gateway is built with.
package all

import (
	"roomgate/drivers"
	"roomgate/drivers/ads1115"
	"roomgate/drivers/bme280"
	"roomgate/drivers/mhz19"
	"roomgate/drivers/mqtt"
	"roomgate/drivers/scd30"
	"roomgate/drivers/scd4x"
	"roomgate/drivers/sdp8xx"
	"roomgate/drivers/sht3x"
	"roomgate/drivers/sht4x"
	"roomgate/drivers/sim"
)

// Drivers returns every driver, sorted by name.
func Drivers() []drivers.Driver {
	return []drivers.Driver{
		ads1115.Driver,
		bme280.Driver,
		mhz19.Driver,
		mqtt.Driver,
		scd30.Driver,
		scd4x.Driver,
		sdp8xx.Driver,
		sht3x.Driver,
		sht4x.Driver,
		sim.Driver,
	}
}
