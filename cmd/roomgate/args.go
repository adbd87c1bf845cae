package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// command is one entry of the table in commands.go.
type command struct {
	name string
	// operands is how they are shown: "[X]" may be left out, "X..." repeated.
	operands string
	summary  string
	details  string
	examples []string
	// report is set for a command that takes --json.
	report bool
	// flags defines the command's own flags, and returns what it does.
	flags func(*flag.FlagSet, *call) action
}

type action func(ctx context.Context, operands []string) error

func (c command) define(call *call) (*flag.FlagSet, action) {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&call.config, "config", "", "the configuration `file` (default /etc/roomgate/roomgate.toml, where one is needed)")
	if c.report {
		flags.BoolVar(&call.json, "json", false, "report in JSON")
	}
	return flags, c.flags(flags, call)
}

// splitCommand finds the command, which --config may come before.
func splitCommand(args []string) (name string, rest []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; arg {
		case "help", "--help", "-help", "-h", "--h":
			return "help", args[i+1:]
		case "--version", "-version":
			return "version", slices.Concat(args[:i], args[i+1:])
		case "--config", "-config":
			i++
		default:
			if !strings.HasPrefix(arg, "-") {
				return arg, slices.Concat(args[:i], args[i+1:])
			}
		}
	}
	return "", nil
}

func (c command) checkOperands(operands []string) error {
	wanted := strings.Fields(c.operands)
	most := len(wanted)
	if strings.Contains(c.operands, "...") {
		most = math.MaxInt
	}
	switch n := len(operands); {
	case n > most:
		return fmt.Errorf("unexpected argument %q", operands[most])
	case n < len(wanted) && !strings.HasPrefix(wanted[n], "["):
		return fmt.Errorf("%s is missing", strings.TrimSuffix(wanted[n], "..."))
	}
	return nil
}

// wholeNumber defines a flag for a whole number from least up.
func wholeNumber(flags *flag.FlagSet, into *int, name string, least int, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < least {
			return fmt.Errorf("it must be a whole number, %d or more", least)
		}
		return nil
	})
}
