package cli

import (
	"time"

	"github.com/spf13/pflag"

	"roomgate/gateway/platform/clock"
)

// Duration defines a flag that is written as in the configuration. Its default is what into holds.
func Duration(flags *pflag.FlagSet, into *time.Duration, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*into, err = clock.ParseDuration(text)
		return err
	})
	flags.Lookup(name).DefValue = clock.FormatDuration(*into)
}
