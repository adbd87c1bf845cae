// Package commission holds the commands for setting sensors up. They work the
// same whether or not the daemon is running.
package commission

import (
	"io"

	"roomgate/drivers/all"
	"roomgate/gateway/config"
)

// Options are what every command of this package takes.
type Options struct {
	// Config is the configuration's path; empty is the default.
	Config string
	// JSON asks for a report for programs.
	JSON bool
	// Results go to Stdout, and questions and progress to Stderr.
	Stdout, Stderr io.Writer
}

func (o Options) load() (*config.Config, error) { return config.Load(o.Config, all.Drivers()) }
