package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/ingest"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
	"roomgate/gateway/output/homeassistant"
	"roomgate/gateway/output/uplink"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/logs"
)

// CheckOptions are what Check takes.
type CheckOptions struct {
	Options
	// Connect also tries each broker.
	Connect bool
}

// checkReport is the JSON of `roomgate check`: fields may be added, never changed.
type checkReport struct {
	OK       bool          `json:"ok"`
	Gateway  record.ID     `json:"gateway,omitempty"`
	Rooms    int           `json:"rooms"`
	Sensors  int           `json:"sensors"`
	Errors   []finding     `json:"errors"`
	Warnings []finding     `json:"warnings"`
	Brokers  []brokerCheck `json:"brokers,omitempty"`
}

type finding struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Table   string `json:"table,omitempty"`
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
}

type brokerCheck struct {
	// Role is "ingest" or "uplink".
	Role   string    `json:"role"`
	Name   record.ID `json:"name"`
	Broker string    `json:"broker"`
	OK     bool      `json:"ok"`
	Error  string    `json:"error,omitempty"`
	// ACL holds the lines that the gateway needs in mosquitto's acl_file.
	ACL []string `json:"acl"`

	try func(context.Context) error
}

// Check validates the configuration and its models without touching a bus.
func Check(ctx context.Context, o CheckOptions) error {
	cfg, err := cli.LoadConfig(o.Config)
	var problems config.Problems
	if err != nil && !errors.As(err, &problems) {
		return err
	}
	report := checkReport{Warnings: []finding{}}
	if cfg != nil {
		var setup pipeline.Config
		setup, problems = pipeline.Configure(cfg, nil)
		warnings := setup.Warnings(cfg)
		report.Gateway, report.Rooms, report.Sensors = cfg.Gateway.ID, len(cfg.Rooms), len(cfg.Sensors)
		report.Warnings = findings(warnings)
		for _, warning := range warnings {
			fmt.Fprintln(o.Stderr, "warning:", warning)
		}
	}
	if report.Errors = findings(problems); len(problems) > 0 {
		err = problems
	} else if o.Connect {
		report.Brokers = brokersOf(cfg)
		err = tryAll(ctx, report.Brokers)
	}
	report.OK = err == nil
	if o.JSON {
		return errors.Join(err, cli.WriteJSON(o.Stdout, report))
	}
	if len(problems) == 0 {
		report.writeText(o.Stdout)
	}
	return err
}

func findings(problems []config.Problem) []finding {
	list := []finding{}
	for _, p := range problems {
		list = append(list, finding{p.File, p.Line, p.Table, p.Key, p.Message})
	}
	return list
}

func brokersOf(cfg *config.Config) (checks []brokerCheck) {
	all := sensors.New(cfg, nil, slog.New(slog.DiscardHandler))
	for _, in := range cfg.Ingests {
		filters := all.On(in.Name).Filters
		checks = append(checks, brokerCheck{
			Role: "ingest", Name: in.Name, Broker: in.Broker.String(), ACL: ingest.ACL(in, filters),
			try: func(ctx context.Context) error { return ingest.Check(ctx, in, filters) },
		})
	}
	for _, up := range cfg.Uplinks {
		acl := uplink.ACL(up)
		if up.HomeAssistant != "" {
			acl = append(acl, homeassistant.ACL(up, cfg.Gateway.ID)...)
		}
		for _, broker := range up.Brokers {
			checks = append(checks, brokerCheck{
				Role: "uplink", Name: up.Name, Broker: broker.String(), ACL: acl,
				try: func(ctx context.Context) error { return uplink.Check(ctx, up, broker) },
			})
		}
	}
	return checks
}

func tryAll(ctx context.Context, checks []brokerCheck) error {
	var trying sync.WaitGroup
	for i := range checks {
		trying.Go(func() {
			if err := checks[i].try(ctx); err != nil {
				checks[i].Error = err.Error()
			} else {
				checks[i].OK = true
			}
		})
	}
	trying.Wait()
	if slices.ContainsFunc(checks, func(c brokerCheck) bool { return !c.OK }) {
		return errors.New("not every broker works")
	}
	return nil
}

func (r checkReport) writeText(w io.Writer) {
	fmt.Fprintf(w, "The configuration is valid: gateway %s, %s, %s.\n", r.Gateway, cli.Count(r.Rooms, "room"), cli.Count(r.Sensors, "sensor"))
	for _, c := range r.Brokers {
		outcome := "ok"
		if !c.OK {
			outcome = "FAILED: " + logs.Printable(c.Error)
		}
		fmt.Fprintf(w, "\n%s %s at %s: %s\n", c.Role, c.Name, c.Broker, outcome)
		if len(c.ACL) > 0 {
			fmt.Fprintln(w, "  It needs these lines in mosquitto's acl_file:")
		}
		for _, line := range c.ACL {
			fmt.Fprintln(w, "    "+line)
		}
	}
}
