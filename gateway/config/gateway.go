package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
)

const (
	minInterval = 10 * time.Millisecond
	maxInterval = day
	maxBuffer   = 10_000_000
)

func (l *loader) readGateway(t *table) {
	systemdDir, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":")
	l.config.Gateway = Gateway{
		ID:         t.id("id", defaultGatewayID()),
		StateDir:   cmp.Or(t.path("state_dir", l.folder), systemdDir, "/var/lib/roomgate"),
		Timezone:   readTimezone(t),
		TrustClock: t.Bool("trust_clock", false),
		History:    t.Duration("history", 60*day),
		Quota:      readQuota(t),
	}
	l.config.Gateway.AllowCommands = readAllowed(t)
	l.config.HistoryAt = t.placeOf("history")
	if t.Has("trust_clock") {
		l.trustClockAt = t.placeOf("trust_clock")
	}
	t.finish()
}

func readTimezone(t *table) *time.Location {
	name := t.String("timezone", "Local")
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		t.Reject("timezone", "%.70q is not a known zone; write one that `timedatectl list-timezones` shows, such as \"Europe/Berlin\", or install tzdata", name)
		return time.Local
	}
	return zone
}

func defaultGatewayID() record.ID {
	// Without either, the other must do.
	host, _ := os.Hostname()
	machine, _ := os.ReadFile("/etc/machine-id")
	return gatewayID(host, bytes.TrimSpace(machine))
}

// gatewayID tells machines of one host name apart, without revealing their ids.
func gatewayID(host string, machine []byte) record.ID {
	host, _, _ = strings.Cut(host, ".")
	hash := sha256.Sum256(append([]byte("roomgate "), machine...))
	return record.ID(fmt.Sprintf("%s-%x", cmp.Or(makeValid(host, 40), "gateway"), hash[:3]))
}

func (l *loader) readOrdering(t *table) {
	l.pace = readPace(t, pace{interval: 5 * time.Minute})
	l.config.DefaultRoom = Room{Building: "main", Floor: "0", Volume: quantity.DefaultVolume, Interval: l.pace.interval, Timeout: l.pace.timeout}
	l.config.Ordering = Ordering{
		Buffer:      t.intWithin("buffer", 10_000, 1, maxBuffer),
		ReviseFor:   t.Duration("revise_for", day),
		SilentAfter: t.intWithin("silent_after", 3, 1, 1_000_000),
		MaxAhead:    t.Duration("max_ahead", 5*time.Minute),
		MaxAge:      t.Duration("max_age", 30*day),
	}
	if l.config.Ordering.MaxAge == 0 {
		t.Reject("max_age", `0 would refuse every reading; for no limit in practice, write "%dd"`, maxDuration/day)
	}
	if t.Has("trust_clock") && l.trustClockAt.File != "" {
		t.Reject("trust_clock", setTwice, l.trustClockAt.position())
	}
	l.config.Gateway.TrustClock = t.Bool("trust_clock", l.config.Gateway.TrustClock)
	t.finish()
}

// pace is the part of [ordering] that a room may override.
type pace struct {
	interval, timeout time.Duration
	// timeoutGiven tells a timeout of 0 from none, which follows the interval.
	timeoutGiven bool
}

func readPace(t *table, inherited pace) pace {
	p := inherited
	p.interval = t.Duration("interval", inherited.interval)
	if err := CheckInterval(p.interval); err != nil {
		t.Reject("interval", "%v", err)
		p.interval = inherited.interval
	}
	if !p.timeoutGiven {
		p.timeout = p.interval
	}
	p.timeout, p.timeoutGiven = t.Duration("timeout", p.timeout), p.timeoutGiven || t.Has("timeout")
	return p
}

// CheckInterval says why slots cannot be of this length, if they cannot.
func CheckInterval(interval time.Duration) error {
	if interval < minInterval || interval > maxInterval || interval%time.Millisecond != 0 {
		return fmt.Errorf(`%v is out of range; write whole milliseconds from "%v" to "1d"`, interval, minInterval)
	}
	return nil
}

// path reads a file's name and resolves it against folder. It is empty when
// the key is absent or wrong.
func (t *table) path(key, folder string) string {
	name := t.String(key, "")
	switch {
	case !t.sound(key):
	case name == "":
		t.Reject(key, "is empty; give a path or remove the line")
	case strings.ContainsFunc(name, unicode.IsControl) || strings.Contains(name, `\`):
		t.Reject(key, "holds a backslash, as a Windows path does; give the path on the gateway, with /")
	case strings.HasPrefix(name, "~/"):
		t.Reject(key, "starts with ~, which only a shell expands; give the full path")
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	default:
		return filepath.Join(folder, name)
	}
	return ""
}
