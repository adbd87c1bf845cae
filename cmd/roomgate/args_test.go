package main

import (
	"strings"
	"testing"
)

func TestSplitCommand(t *testing.T) {
	for args, want := range map[string]string{
		"check --config f":    "check: --config f",
		"--config run check":  "check: --config run",
		"--config=f read lab": "read: --config=f lab",
		"--version --json":    "version: --json",
		"help scan":           "help: scan",
		"-h":                  "help: ",
		"--config f":          ": ",
		"config check":        "config: check",
	} {
		name, rest := splitCommand(strings.Fields(args))
		if got := name + ": " + strings.Join(rest, " "); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}
