// Package gateway is the daemon, and the commands that look after it. It only
// wires together the parts in its internal folder.
package gateway

import (
	"io"

	"roomgate/gateway/platform/cli"
)

// Options are what the commands of this package take.
type Options struct {
	// Config is the configuration's path; empty is the default.
	Config string
	// Version is that of the program.
	Version string
	// JSON asks for a report for programs.
	JSON bool
	// Results go to Stdout, and logs to Stderr.
	Stdout, Stderr io.Writer
}

// IsUsage reports whether a command's error lies in the command line or the
// configuration, so that trying again would not help.
func IsUsage(err error) bool { return cli.IsUsage(err) }
