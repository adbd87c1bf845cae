package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// globals are the flags that commands share.
type globals struct {
	config string
	json   bool
}

// withJSON gives --json to a command that reports.
func (g *globals) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&g.json, "json", false, "report in JSON")
	return cmd
}

// wholeNumber defines a flag for a whole number from least up.
func wholeNumber(flags *pflag.FlagSet, into *int, name string, least int, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*into, err = strconv.Atoi(text)
		if err != nil || *into < least {
			return fmt.Errorf("it must be a whole number, %d or more", least)
		}
		return nil
	})
}
