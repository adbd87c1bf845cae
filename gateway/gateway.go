// Package gateway is the daemon. It only wires together the parts in the
// folders below it, and replaces them at a reload without losing a reading.
package gateway

import "io"

// Options are what Run and Demo take.
type Options struct {
	// Config is the configuration's path; empty is the default.
	Config string
	// Version is that of the program.
	Version string
	// Logs go to Stderr.
	Stderr io.Writer
}
