package all

import (
	"testing"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
)

func TestDriversAreSortedAndTakeAnEmptyTable(t *testing.T) {
	var previous string
	for _, driver := range Drivers() {
		if driver.Name <= previous {
			t.Errorf("%q comes after %q", driver.Name, previous)
		}
		previous = driver.Name
		switch device := driver.Configure(drivertest.Setup(t, &drivertest.Table{})).(type) {
		case drivers.Polled, drivers.Streamed, drivers.Subscribed:
		default:
			t.Errorf("%s makes a %T, which the gateway cannot run", driver.Name, device)
		}
	}
}
