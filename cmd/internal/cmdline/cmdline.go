// Package cmdline is what both programs promise of a command line: where flags
// may stand, and the exit status.
package cmdline

import (
	"errors"
	"flag"
	"strconv"
	"strings"
)

// The exit statuses.
const (
	Success    = 0
	Failure    = 1
	WrongUsage = 2
)

// Parse takes flags anywhere among the operands, up to a "--". A negative
// number is an operand. The error may be [flag.ErrHelp].
func Parse(flags *flag.FlagSet, args []string) (operands []string, err error) {
	named, operands := separate(flags, args)
	if err = flags.Parse(named); err == nil || errors.Is(err, flag.ErrHelp) {
		return operands, err
	}
	// Package flag spells a flag with one dash, and the help with two.
	twoDashes := strings.NewReplacer("defined: -", "defined: --", "argument: -", "argument: --", `" for flag -`, `" for flag --`, `" for -`, `" for --`)
	return nil, errors.New(twoDashes.Replace(err.Error()))
}

func separate(flags *flag.FlagSet, args []string) (named, operands []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return named, append(operands, args[i+1:]...)
		case !isFlag(arg):
			operands = append(operands, arg)
		case takesValue(flags.Lookup(strings.TrimLeft(arg, "-"))) && i+1 < len(args):
			i++
			named = append(named, arg, args[i])
		default:
			named = append(named, arg)
		}
	}
	return named, operands
}

func isFlag(arg string) bool {
	_, err := strconv.ParseFloat(arg, 64)
	return len(arg) > 1 && arg[0] == '-' && err != nil
}

func takesValue(f *flag.Flag) bool {
	if f == nil {
		return false
	}
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return !ok || !value.IsBoolFlag()
}
