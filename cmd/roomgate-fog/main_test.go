package main

import (
	"context"
	"strings"
	"testing"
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
		{"", 2, "", "--state-dir"},
		{"--colour", 2, "", "--help"},
		{"start", 2, "", `"start"`},
		{"--format xml", 2, "", "json or text"},
		{"--prefix a/#", 2, "", "--prefix"},
	} {
		var stdout, stderr strings.Builder
		status := run(stopped, strings.Fields(tc.args), &stdout, &stderr)
		if status != tc.status || !strings.Contains(stdout.String(), tc.stdout) || !strings.Contains(stderr.String(), tc.stderr) {
			t.Errorf("%q: status %d, stdout %q, stderr %q", tc.args, status, &stdout, &stderr)
		}
	}
}
