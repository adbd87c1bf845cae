package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"regexp"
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
		switch arg := args[i]; strings.TrimLeft(arg, "-") {
		case "h", "help":
			return "help", args[i+1:]
		case "version":
			return "version", slices.Concat(args[:i], args[i+1:])
		case "config":
			i++
		default:
			if !strings.HasPrefix(arg, "-") {
				return arg, slices.Concat(args[:i], args[i+1:])
			}
		}
	}
	return "", nil
}

// oneDash finds a flag as package flag spells it in its errors.
var oneDash = regexp.MustCompile(`(flag|defined:|argument:|for) -(\w)`)

// parse takes flags before, between and after the operands.
func parse(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for len(args) > 0 {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
		} else if err != nil {
			return nil, errors.New(oneDash.ReplaceAllString(err.Error(), "$1 --$2"))
		}
		rest := flags.Args()
		if parsed := args[:len(args)-len(rest)]; len(rest) == 0 || len(parsed) > 0 && parsed[len(parsed)-1] == "--" {
			return append(operands, rest...), nil
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
	return operands, nil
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
