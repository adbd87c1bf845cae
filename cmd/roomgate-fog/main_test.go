package main

import (
	"context"
	"strings"
	"testing"

	"roomgate/gateway/platform/cli"
)

func TestExitStatus(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, tc := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"--help", 0, "Example:", ""},
		{"--version", 0, "roomgate-fog dev", ""},
		{"version", 0, "roomgate-fog dev", ""},
		{"--listen 127.0.0.1:0 --state-dir " + t.TempDir(), 0, "", ""},
		{"--listen 127.0.0.1:0 --state-dir main.go", 1, "", "a folder that this user can write"},
		{"send --help", 0, "set_output OUTPUT VALUE", ""},
		{"help status", 0, "--json", ""},
		{"check --state-dir d", 0, "writes to lines", ""},
		{"check --config main.go", 2, "", "main.go:1: "},
		{"--state-dir d check --json", 2, "", "--json is no flag of check"},
		{"status --listen :1883", 2, "", "--listen is no flag of status"},
		{"status --state-dir absent", 1, "", "no collector is running"},
		{"send gw set_output fan -1 --state-dir absent", 1, "", "no collector is running"},
		{"send gw set_output fan", 2, "", "set_output OUTPUT VALUE"},
		{"send gw set_output fan NaN", 2, "", "finite"},
		{"send gw resend now 1h", 2, "", "must be before"},
		{"send gw reboot", 2, "", "use one of"},
		{"send gw/# describe", 2, "", "no gateway's id"},
		{"send", 2, "", "GATEWAY is missing"},
		{"--colour", 2, "", "--help"},
		{"start", 2, "", `"start"`},
		{"--state-dir d --format xml", 2, "", "json or text"},
		{"--state-dir d --prefix a/#", 2, "", "--prefix"},
	} {
		var stdout, stderr strings.Builder
		status := cli.Run(stopped, rootCommand(), strings.Fields(tc.args), &stdout, &stderr)
		if status != tc.status || !strings.Contains(stdout.String(), tc.stdout) || !strings.Contains(stderr.String(), tc.stderr) {
			t.Errorf("%q: status %d, stdout %q, stderr %q", tc.args, status, &stdout, &stderr)
		}
	}
}
