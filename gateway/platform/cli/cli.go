// Package cli is what the commands share: loading the configuration, telling
// wrong usage from failure, and writing for people and for programs.
package cli

import (
	"cmp"
	"errors"
	"fmt"

	"roomgate/drivers/all"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
)

// LoadConfig reads the configuration at path, or else the default one.
func LoadConfig(path string) (*config.Config, error) {
	return config.Load(cmp.Or(path, config.DefaultPath), all.Drivers())
}

// StateDir returns the state folder of the configuration at path.
func StateDir(path string) (string, error) {
	return config.StateDir(cmp.Or(path, config.DefaultPath))
}

type usageError struct{ error }

// Usagef returns an error that other flags or arguments would avoid.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether the fault is in the command line or the configuration.
func IsUsage(err error) bool {
	return errors.As(err, new(usageError)) || errors.As(err, new(config.Problems)) || errors.As(err, new(*trend.UsageError))
}
