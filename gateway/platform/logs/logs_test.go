package logs

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLine(t *testing.T) {
	var out strings.Builder
	New(&out).With("sensor", "lab-co2").Warn("refused a message", "room", "lab", "error", errors.New("\"a\x1b[2J\nb\" is not 21 °C"))
	want := `WARN sensor lab-co2: refused a message: "a\x1b[2J\nb" is not 21 °C (room=lab)` + "\n"
	if _, got, _ := strings.Cut(out.String(), " "); got != want {
		t.Errorf("got  %qwant %q", got, want)
	}
}

func TestThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		var throttle Throttle
		fault := func() bool { return throttle.Warn(New(&out), "bad", errors.New("again")) }
		for range 4 * 3600 {
			fault()
			time.Sleep(time.Second)
		}
		// Three at once, after 1, 2, 4, 8, 16 and 32 minutes, then hourly.
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != 11 || !strings.HasSuffix(lines[10], "(repeats_not_logged=3599)") {
			t.Errorf("four hours of faults gave:\n%s", &out)
		}
		time.Sleep(time.Hour)
		for i := range burst + 1 {
			if fault() != (i < burst) {
				t.Errorf("after a quiet hour, fault %d was logged: %t", i, i >= burst)
			}
		}
	})
}
