package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"roomgate/cmd/roomgate-fog/internal/broker"
	"roomgate/cmd/roomgate-fog/internal/collector"
	"roomgate/gateway/platform/socket"
)

const statusMethod socket.Method[struct{}, status] = "status"

// status is the report of `roomgate-fog status`. Fields may be added, never changed.
type status struct {
	Broker brokerStatus `json:"broker"`
	Shard  string       `json:"shard"`
	collector.Status
}

type brokerStatus struct {
	URL       string `json:"url"`
	Embedded  bool   `json:"embedded"`
	Connected bool   `json:"connected"`
	Problem   string `json:"problem,omitempty"`
	// Queue is that of the embedded broker, and only the command asks for it.
	Queue *broker.Queue `json:"queue,omitempty"`
}

func (d *daemon) status(_ context.Context, _ struct{}, send func(status) error) error {
	report := d.report()
	if d.embedded != nil {
		var err error
		if report.Broker.Queue, err = d.embedded.Queue(); err != nil {
			report.Broker.Problem = cmp.Or(report.Broker.Problem, "cannot read its queue: "+err.Error())
		}
	}
	return send(report)
}

func (d *daemon) report() status {
	link := d.feed.Status()
	b := brokerStatus{URL: link.Broker, Embedded: d.embedded != nil, Connected: link.Connected, Problem: link.Problem}
	if b.Embedded {
		b.URL = d.embedded.Address().String()
	}
	return status{b, d.Shard.String(), d.collector.Status()}
}

// Status prints what the running collector knows, for people or as JSON.
func Status(ctx context.Context, options Options, asJSON bool, out io.Writer) error {
	s, err := options.load() // Its secrets may be closed to this user, and are not needed.
	if s.StateDir == "" {
		return cmp.Or[error](err, usageError{errors.New("--state-dir is missing; name the running collector's")})
	}
	err = statusMethod.Call(ctx, s.StateDir, struct{}{}, func(report status) error {
		if asJSON {
			return writeJSON(out, report)
		}
		_, err := io.WriteString(out, report.text())
		return err
	})
	if errors.Is(err, socket.ErrNotRunning) {
		return notRunning(s.StateDir)
	}
	return err
}

func notRunning(stateDir string) error {
	return fmt.Errorf("no collector is running on %s; start it, or give the --config or --state-dir that it runs with", stateDir)
}

func writeJSON[Report any](out io.Writer, report Report) error {
	text, err := json.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", text)
	}
	return err
}
