// Command roomgate-fog receives the transactions of roomgate gateways.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"roomgate/cmd/internal/cmdline"
	"roomgate/cmd/roomgate-fog/internal/server"
)

// version is set by the linker.
var version = "dev"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal kills.
	// A closed pipe should stop the broker in good order, not kill it.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	c, err := parse(args)
	if err != nil {
		fmt.Fprintf(stderr, "roomgate-fog: %v\nTry: roomgate-fog --help\n", err)
		return cmdline.WrongUsage
	}
	switch err := c.do(ctx, stdout, stderr); {
	case err == nil:
		return cmdline.Success
	case server.IsUsage(err):
		fmt.Fprintln(stderr, err)
		return cmdline.WrongUsage
	default:
		fmt.Fprintln(stderr, "roomgate-fog:", err)
		return cmdline.Failure
	}
}

func (c call) do(ctx context.Context, stdout, stderr io.Writer) (err error) {
	switch {
	case c.help:
		_, err = io.WriteString(stdout, help[c.command])
	case c.command == "version":
		_, err = fmt.Fprintln(stdout, "roomgate-fog", version)
	case c.command == "check":
		err = server.Check(c.options, stdout)
	case c.command == "status":
		err = server.Status(ctx, c.options, c.json, stdout)
	case c.command == "send":
		err = server.Send(ctx, c.options, server.Order{Gateway: c.operands[0], Words: c.operands[1:], Timeout: c.timeout}, stdout)
	default:
		c.options.Version = version
		err = server.Run(ctx, c.options, stdout, stderr)
	}
	return err
}
