// Command roomgate is the gateway daemon, and the tools around it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"roomgate/cmd/internal/cmdline"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/platform/cli"
)

// version is set by the linker.
var version = "dev"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal kills.
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// call is one invocation: what the flags that all commands share have set.
type call struct {
	config         string
	json           bool
	stdin          io.Reader
	stdout, stderr io.Writer
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	name, args := splitCommand(args)
	if name == "" {
		writeOverview(stderr)
		return cmdline.WrongUsage
	}
	if name == "help" {
		if len(args) == 0 {
			writeOverview(stdout)
			return cmdline.Success
		}
		name, args = args[0], []string{"--help"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		fmt.Fprintf(stderr, "roomgate: there is no command %q\n\n", name)
		writeOverview(stderr)
		return cmdline.WrongUsage
	}
	return commands[i].run(ctx, &call{stdin: stdin, stdout: stdout, stderr: stderr}, args)
}

func (c command) run(ctx context.Context, call *call, args []string) int {
	flags, act := c.define(call)
	operands, err := cmdline.Parse(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		c.writeHelp(call.stdout, flags)
		return cmdline.Success
	}
	if err == nil {
		err = c.checkOperands(operands)
	}
	if err != nil {
		fmt.Fprintf(call.stderr, "roomgate %s: %v\nTry: roomgate %[1]s --help\n", c.name, err)
		return cmdline.WrongUsage
	}
	switch err := act(ctx, operands); {
	case err == nil:
		return cmdline.Success
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(call.stderr, "interrupted")
	case cli.IsUsage(err) || errors.As(err, new(*trend.UsageError)):
		fmt.Fprintln(call.stderr, err)
		return cmdline.WrongUsage
	default:
		fmt.Fprintf(call.stderr, "roomgate %s: %v\n", c.name, err)
	}
	return cmdline.Failure
}
