package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"roomgate/cmd/internal/cmdline"
	"roomgate/cmd/roomgate-fog/internal/server"
)

// call is a command line, taken apart.
type call struct {
	command    string
	operands   []string
	options    server.Options
	timeout    time.Duration
	json, help bool
}

func parse(args []string) (c call, err error) {
	flags := c.define()
	wantVersion := flags.Bool("version", false, "")
	words, err := cmdline.Parse(flags, args)
	if err != nil {
		return c, err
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
		common := slices.Contains([]string{"config", "help", "h", "version"}, f.Name)
		if err == nil && !c.help && !common && !strings.Contains(help[c.command], "\n  --"+f.Name+" ") {
			err = fmt.Errorf("--%s is no flag of %s", f.Name, cmp.Or(c.command, "run"))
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
		"prefix": &o.Prefix, "shard": &o.Shard, "format": &o.Format,
	} {
		flags.StringVar(value, name, "", "")
	}
	flags.DurationVar(&c.timeout, "timeout", 30*time.Second, "")
	flags.BoolVar(&c.json, "json", false, "")
	flags.BoolVar(&c.help, "help", false, "")
	flags.BoolVar(&c.help, "h", false, "")
	return flags
}
