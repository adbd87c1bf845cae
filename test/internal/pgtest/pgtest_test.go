//go:build system

package pgtest

import (
	"os"
	"strings"
	"testing"
)

// A cluster that trusted every login would let a sink pass that sends no password.
func TestSystemClusterAsksForThePassword(t *testing.T) {
	rules, err := os.ReadFile(New(t).Data + "/pg_hba.conf")
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for rule := range strings.Lines(string(rules)) {
		if fields := strings.Fields(rule); len(fields) > 0 && fields[0] == "host" {
			found++
			if method := fields[len(fields)-1]; method != "scram-sha-256" {
				t.Errorf("a login over TCP goes by %s", method)
			}
		}
	}
	if found == 0 {
		t.Error("no login over TCP is allowed")
	}
}
