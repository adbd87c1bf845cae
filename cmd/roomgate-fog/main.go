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
	"strconv"
	"strings"
	"syscall"
	"time"

	"roomgate/gateway/fog"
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

// call is a command line, taken apart.
type call struct {
	command    string
	operands   []string
	options    fog.Options
	timeout    time.Duration
	json, help bool
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	c, err := parse(args)
	if err != nil {
		fmt.Fprintf(stderr, "roomgate-fog: %v\nTry: roomgate-fog --help\n", err)
		return 2
	}
	switch err := c.do(ctx, stdout, stderr); {
	case err == nil:
		return 0
	case fog.IsUsage(err):
		fmt.Fprintln(stderr, err)
		return 2
	default:
		fmt.Fprintln(stderr, "roomgate-fog:", err)
		return 1
	}
}

func (c call) do(ctx context.Context, stdout, stderr io.Writer) (err error) {
	switch {
	case c.help:
		_, err = io.WriteString(stdout, help[c.command])
	case c.command == "version":
		_, err = fmt.Fprintln(stdout, "roomgate-fog", version)
	case c.command == "check":
		err = fog.Check(c.options, stdout)
	case c.command == "status":
		err = fog.Status(ctx, c.options, c.json, stdout)
	case c.command == "send":
		err = fog.Send(ctx, c.options, fog.Order{Gateway: c.operands[0], Words: c.operands[1:], Timeout: c.timeout}, stdout)
	default:
		c.options.Version = version
		err = fog.Run(ctx, c.options, stdout, stderr)
	}
	return err
}

func parse(args []string) (c call, err error) {
	flags := c.define()
	wantVersion := flags.Bool("version", false, "")
	words, err := operandsOf(flags, args)
	if err != nil {
		return c, errors.New(strings.ReplaceAll(err.Error(), " -", " --"))
	}
	if len(words) > 0 && words[0] == "help" {
		c.help, words = true, words[1:]
	}
	if *wantVersion {
		words = []string{"version"}
	}
	if len(words) > 0 {
		c.command, c.operands = words[0], words[1:]
	}
	switch {
	case help[c.command] == "":
		err = fmt.Errorf("there is no command %q", c.command)
	case c.help:
	case c.command == "send" && len(c.operands) == 0:
		err = errors.New("GATEWAY is missing")
	case c.command != "send" && len(c.operands) > 0:
		err = fmt.Errorf("unexpected argument %q", c.operands[0])
	}
	flags.Visit(func(f *flag.Flag) {
		if only := map[string]string{"json": "status", "timeout": "send"}[f.Name]; err == nil && only != "" && only != c.command {
			err = fmt.Errorf("--%s is a flag of %s", f.Name, only)
		}
	})
	return c, err
}

func (c *call) define() *flag.FlagSet {
	flags := flag.NewFlagSet("roomgate-fog", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o := &c.options
	for name, value := range map[string]*string{
		"config": &o.Config, "state-dir": &o.StateDir, "listen": &o.Listen, "broker": &o.Broker,
		"prefix": &o.Prefix, "shard": &o.Shard, "format": (*string)(&o.Format),
	} {
		flags.StringVar(value, name, "", "")
	}
	flags.DurationVar(&c.timeout, "timeout", 30*time.Second, "")
	flags.BoolVar(&c.json, "json", false, "")
	flags.BoolVar(&c.help, "help", false, "")
	flags.BoolVar(&c.help, "h", false, "")
	return flags
}

// operandsOf takes flags anywhere among the operands. A negative number is no flag.
func operandsOf(flags *flag.FlagSet, args []string) (operands []string, err error) {
	var named []string
	for i := 0; i < len(args); i++ {
		_, notNumber := strconv.ParseFloat(args[i], 64)
		switch {
		case args[i] == "--":
			return append(operands, args[i+1:]...), flags.Parse(named)
		case len(args[i]) < 2 || args[i][0] != '-' || notNumber == nil:
			operands = append(operands, args[i])
		case takesValue(flags.Lookup(strings.TrimLeft(args[i], "-"))) && i+1 < len(args):
			named, i = append(named, args[i], args[i+1]), i+1
		default:
			named = append(named, args[i])
		}
	}
	return operands, flags.Parse(named)
}

func takesValue(f *flag.Flag) bool { return f != nil && f.DefValue != "false" }
