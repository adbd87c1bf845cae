package mqtt

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestHealthLogsChangesOnly(t *testing.T) {
	a, b := Broker{Address: "a:1"}, Broker{Address: "b:1"}
	for _, tc := range []struct {
		name, events string
		want         []string
	}{
		{"one fault, retried", "refused refused refused up", []string{"refused", "connected"}},
		{"a fault changes", "refused denied denied up", []string{"refused", "denied", "connected"}},
		{"two brokers in turn", "refused b-denied refused b-denied", []string{"refused", "denied"}},
		{"no acknowledgements", "up silent up wait silent up ack ack", []string{"connected", "acknowledges nothing", "connected"}},
		{"a rival", "up cut up cut up cut up ack cut up cut up ack wait calm",
			[]string{"connected", "cut", "connected", "cut", "connected", `another client uses the id \"gw\"`, "flapping", "connected"}},
		{"flapping", strings.Repeat("up wait cut ", 5) + strings.Repeat("refused up wait cut ", 100) + "up calm",
			append(slices.Repeat([]string{"connected", "cut"}, 5), "flapping", "refused", "connected")},
		{"a rival, on NATS", "up cut away up cut away up cut away",
			[]string{"connected", "cut", "away", "connected", "cut", "away", "connected", "another client"}},
		{"old connections", "up wait cut up wait cut up wait cut",
			[]string{"connected", "cut", "connected", "cut", "connected", "cut"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var log strings.Builder
				h := NewMonitor(slog.New(slog.NewTextHandler(&log, nil)), a, "gw")
				for event := range strings.FieldsSeq(tc.events) {
					switch event {
					case "up":
						h.Up(a, nil)
					case "ack":
						h.Works()
					case "wait":
						time.Sleep(StableAfter + time.Second)
					case "away":
						h.Down(a, refusedForNow{errors.New(event)})
					case "calm":
						time.Sleep(steadyAfter + time.Second)
					case "silent":
						h.Down(a, ErrNoAnswer)
					case "b-denied":
						h.Down(b, errors.New("denied"))
					default:
						h.Down(a, errors.New(event))
					}
				}
				synctest.Wait() // A timer may have logged.
				if got := slices.Collect(strings.Lines(log.String())); !slices.EqualFunc(got, tc.want, strings.Contains) {
					t.Errorf("got\n%s\nwant %q", strings.Join(got, "\n"), tc.want)
				}
				well := tc.want[len(tc.want)-1] == "connected"
				if status := h.Status(); status.Connected != well || (status.Problem == "") != well {
					t.Errorf("status %+v, want well: %t", status, well)
				}
			})
		})
	}
}
