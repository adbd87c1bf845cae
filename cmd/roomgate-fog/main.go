// Command roomgate-fog receives the transactions of roomgate gateways.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"roomgate/gateway/fog"
)

// version is set by the linker.
var version = "dev"

const help = `roomgate-fog receives the transactions of roomgate gateways, and prints each once.

Usage:
  roomgate-fog --state-dir DIR [flags]   run an MQTT broker for the gateways
  roomgate-fog --broker URL [flags]      join a broker that already runs
  roomgate-fog version

Flags:
  --state-dir DIR    where the broker keeps its queues
  --listen ADDRESS   the broker's loopback address (default 127.0.0.1:1883)
  --broker URL       tcp://HOST:PORT or tls://HOST:PORT
  --prefix TOPIC     what comes before the gateway's id in topics (default roomgate)
  --format FORMAT    json, a record a line (the default), or text, for people
  --version          print the version

Example:
  roomgate-fog --state-dir ./fog --format text
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal kills.
	// A closed pipe should stop the broker in good order, not kill it.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	options, wantVersion, err := parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(stdout, help)
	case err != nil:
		fmt.Fprintf(stderr, "roomgate-fog: %v\nTry: roomgate-fog --help\n", err)
		return 2
	case wantVersion:
		fmt.Fprintln(stdout, "roomgate-fog", version)
	default:
		if err := fog.Run(ctx, options, stdout, stderr); err != nil {
			fmt.Fprintln(stderr, "roomgate-fog:", err)
			return 1
		}
	}
	return 0
}

func parse(args []string) (options fog.Options, wantVersion bool, err error) {
	flags := flag.NewFlagSet("roomgate-fog", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&options.StateDir, "state-dir", "", "")
	flags.StringVar(&options.Listen, "listen", "", "")
	flags.StringVar(&options.Broker, "broker", "", "")
	flags.StringVar(&options.Prefix, "prefix", "roomgate", "")
	flags.StringVar((*string)(&options.Format), "format", string(fog.JSON), "")
	flags.BoolVar(&wantVersion, "version", false, "")
	switch err = flags.Parse(args); {
	case err != nil:
	case flags.Arg(0) == "help":
		err = flag.ErrHelp
	case wantVersion, flags.Arg(0) == "version":
		wantVersion = true
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	default:
		err = options.Validate()
	}
	return options, wantVersion, err
}
