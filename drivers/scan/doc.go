// Package scan finds the devices on a bus, and gives the keys that configure them.
//
// It sends only probes that change no stored setting, and takes turns with the
// sensors that are running on the bus. It cannot tell which room a device is
// in, nor what a Modbus device's registers mean.
package scan

// OptionError is a scan that was asked for wrongly, and so touched nothing.
type OptionError struct{ error }
