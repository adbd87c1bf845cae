package drivers

// Probe is how `roomgate scan` recognises a driver's devices. It changes no
// stored setting, and may meet a device of any other kind.
//
// Each medium has a type of probe of its own, which is defined beside the sweep
// that runs it, in package scan. A sweep passes over the probes of other media.
type Probe interface {
	// Medium names where the probe looks, such as "i2c".
	Medium() string
}

// Finding is something that answered a scan. The zero value is nothing.
type Finding struct {
	// Driver is empty when no driver reads it.
	Driver string
	// Note says what answered, and how sure that is.
	Note string
	// Keys are the lines of its [[sensor]] table, such as `address = 0x45`,
	// without id, room and driver. A probe leaves out the bus, port and other
	// keys that the sweep knows.
	Keys []string
}
