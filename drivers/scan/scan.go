// Package scan finds the devices on a bus, and gives the keys that configure them.
//
// It sends only probes that change no stored setting, and takes turns with the
// sensors that are running on the bus. It cannot tell which room a device is
// in, nor what a Modbus device's registers mean.
package scan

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

// OptionError is a scan that was asked for wrongly, and so touched nothing.
type OptionError struct{ error }
