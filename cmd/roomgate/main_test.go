package main

import (
	"math"
	"os"
	"strings"
	"testing"

	"roomgate/gateway/platform/cli"
)

func TestFlagsAndExitStatus(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"gw.toml": "[gateway]\nstate_dir = 'state'\ntimezone = 'Europe/Berlin'\n[[room]]\nid = 'lab'\n",
		"in.csv":  "time,co2\n2026-03-02 09:00,500\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct {
		args   string
		status int
		want   string
	}{
		{"replay in.csv", 0, "T09:00:00Z"},
		{"--config gw.toml replay in.csv", 0, "T08:00:00Z"},
		{"--config gw.toml replay in.csv --timezone Asia/Tokyo", 0, "T00:00:00Z"},
		{"--json replay in.csv", 0, `{"transactions":1,`},
		{"replay in.csv --map co2=absent", 2, "absent"},
		{"replay absent.csv", 1, "absent.csv"},
		{"--config gw.toml replay --publish in.csv", 2, "needs an [[uplink]]"},
		{"--config gw.toml label lab -1", 2, "no head count"},
		{"--config gw.toml label lab 1 --from 400d", 2, "--from 400d is further off than the gateway's history of 60d"},
		{"--config gw.toml export --to soon", 2, `--to "soon" is no time`},
		{"evaluate --untrained --model m in.csv", 2, "two estimators"},
		{"tune --target 101% in.csv", 2, "write it as 99%"},
		{"plan --rate 1 --service 4", 2, `write "4s" for seconds`},
		{"plan --help", 0, "(default 4ms)"},
		{"plan --rate 1 --svg", 0, "<svg"},
		{"plan --rate 1 --svg --json", 2, "both want standard output"},
		{"plan --rate 1 chart.svg --svg --json", 0, `"servers": 1`},
	} {
		var output strings.Builder
		if status := cli.Run(t.Context(), rootCommand(), strings.Fields(tc.args), &output, &output); status != tc.status || !strings.Contains(output.String(), tc.want) {
			t.Errorf("%s: status %d, want %d and %q in:\n%s", tc.args, status, tc.status, tc.want, &output)
		}
	}
}

func TestSecondsHaveThreeDigits(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0", 0.00025: "250 µs", 0.0009996: "1 ms", 0.9996: "1 s", 12.34: "12.3 s", 100: "1m40s", math.Inf(1): "endless"} {
		if got := formatSeconds(seconds); got != want {
			t.Errorf("%v is %q, want %q", seconds, got, want)
		}
	}
}
