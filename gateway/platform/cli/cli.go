// Package cli is what the commands of both programs share: telling wrong usage
// from failure, and writing for people and for programs.
package cli

import (
	"errors"
	"fmt"

	"roomgate/gateway/platform/tomlfile"
)

type usageError struct{ error }

// Usagef returns an error that other flags or arguments would avoid.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether the fault is in the command line or the configuration.
func IsUsage(err error) bool {
	return errors.As(err, new(usageError)) || errors.As(err, new(tomlfile.Problems))
}
