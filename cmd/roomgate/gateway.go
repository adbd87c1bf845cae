package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"runtime"

	"roomgate/gateway"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/status"
)

func (c *call) gateway() gateway.Options {
	return gateway.Options{Config: c.config, Version: version, Stderr: c.stderr}
}

var runCommand = command{
	name:     "run",
	summary:  "Run the gateway",
	details:  "It starts with no sensor or broker in reach, and keeps records until one is.\nSIGTERM or Ctrl-C commits and stops it.",
	examples: []string{"roomgate run --config roomgate.toml"},
	flags: func(_ *flag.FlagSet, c *call) action {
		return func(ctx context.Context, _ []string) error { return gateway.Run(ctx, c.gateway()) }
	},
}

var checkCommand = command{
	name:     "check",
	summary:  "Check the configuration",
	details:  "It reports every mistake at once, and touches no bus. It is safe beside a running\ngateway.",
	examples: []string{"roomgate check --connect"},
	report:   true,
	flags: func(flags *flag.FlagSet, c *call) action {
		connect := flags.Bool("connect", false, "also try TLS, login and a publish at each broker, and print the ACL lines needed")
		return func(ctx context.Context, _ []string) error {
			report, err := status.Check(ctx, c.config, *connect)
			for _, warning := range report.Warnings {
				fmt.Fprintln(c.stderr, "warning:", warning.Text)
			}
			if c.json {
				return errors.Join(err, cli.WriteJSON(c.stdout, report))
			}
			if len(report.Errors) == 0 {
				writeCheck(c.stdout, report)
			}
			return err
		}
	},
}

var statusCommand = command{
	name:     "status",
	summary:  "Show the running gateway's rooms, sensors, backlog and counters",
	examples: []string{"sudo roomgate status"},
	report:   true,
	flags: func(_ *flag.FlagSet, c *call) action {
		return func(ctx context.Context, _ []string) error {
			s, err := gateway.Status(ctx, c.config)
			if err != nil {
				return err
			}
			if c.json {
				return cli.WriteJSON(c.stdout, s)
			}
			return statusText(s).writeText(c.stdout)
		}
	},
}

var reloadCommand = command{
	name:     "reload",
	summary:  "Have the running gateway read its configuration again",
	details:  "A bad configuration is refused, and the old one runs on. `systemctl reload roomgate`\nand SIGHUP do the same.",
	examples: []string{"sudo roomgate reload"},
	flags: func(_ *flag.FlagSet, c *call) action {
		return func(ctx context.Context, _ []string) error {
			r, err := gateway.Reload(ctx, c.config)
			if err != nil {
				return err
			}
			if r.Refusal != "" {
				return cli.Usagef("%s\nThe gateway runs on with its old configuration.", r.Refusal)
			}
			for _, warning := range r.Warnings {
				fmt.Fprintln(c.stderr, "warning:", warning)
			}
			_, err = fmt.Fprintf(c.stdout, "Reloaded: %s.\n", r.Size)
			return err
		}
	},
}

var demoCommand = command{
	name:     "demo",
	summary:  "Publish six simulated rooms, five minutes to the second",
	details:  "It reads no configuration and leaves nothing behind.",
	examples: []string{"roomgate demo --broker tcp://127.0.0.1:1883"},
	flags: func(flags *flag.FlagSet, c *call) action {
		broker := flags.String("broker", "tcp://127.0.0.1:1883", "the `url` to publish to")
		listen := flags.String("listen", "127.0.0.1:0", "the loopback `address` of the status page; port 0 takes a free one")
		return func(ctx context.Context, _ []string) error {
			return gateway.Demo(ctx, gateway.DemoOptions{Options: c.gateway(), Broker: *broker, Listen: *listen})
		}
	},
}

var versionCommand = command{
	name:     "version",
	summary:  "Print the version",
	examples: []string{"roomgate version"},
	report:   true,
	flags: func(_ *flag.FlagSet, c *call) action {
		return func(context.Context, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if c.json {
				return json.NewEncoder(c.stdout).Encode(map[string]string{"version": version, "platform": platform})
			}
			_, err := fmt.Fprintln(c.stdout, "roomgate", version, platform)
			return err
		}
	},
}
