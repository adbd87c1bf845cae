package clock

import (
	"testing"
	"time"
)

// machine keeps its error figures as Linux does in kernel/time/ntp.c.
type machine struct {
	kernelErrors
	wall    time.Time
	running time.Duration
	daemon  trust
}

type step func(*machine)

func pass(d time.Duration) step {
	return func(m *machine) {
		for left := d; left > 0; left -= time.Hour {
			d := min(left, time.Hour)
			m.wall, m.running, m.maximum = m.wall.Add(d), m.running+d, min(m.maximum+d/(time.Second/errorGrowth), ceiling)
			m.daemon.at(m.wall, m.running)
		}
	}
}

// service writes both figures, in microseconds.
func service(maximum, estimated int) step {
	return func(m *machine) {
		m.kernelErrors = kernelErrors{time.Duration(maximum) * time.Microsecond, time.Duration(estimated) * time.Microsecond}
		pass(time.Second)(m)
	}
}

func setByHand(m *machine) {
	m.wall, m.kernelErrors = m.wall.Add(-time.Hour), kernelErrors{ceiling, ceiling}
}

func restartDaemon(m *machine) {
	m.running, m.daemon = 0, trust{ask: func() kernelErrors { return m.kernelErrors }}
}

func TestTrust(t *testing.T) {
	const day = 24 * time.Hour
	timesyncd, ntpd, oldNTPsecStarts, chronyStarts := service(0, 0), service(23_417, 840), service(16, 16), service(16e6, 16e6)
	for _, tc := range []struct {
		name  string
		steps []step
		want  bool
	}{
		{"after boot", nil, false},
		{"timesyncd has answered", []step{timesyncd}, true},
		{"chrony has no server", []step{chronyStarts}, false},
		{"ntpsec has no server", []step{oldNTPsecStarts}, false},
		{"nor a day later", []step{oldNTPsecStarts, pass(day), restartDaemon}, false},
		{"ntpsec finds one", []step{oldNTPsecStarts, pass(time.Minute), ntpd}, true},
		{"a true estimate of 16 µs", []step{service(1_203, 16)}, true},
		{"a service that gives no estimate", []step{service(1_203, 16e6), pass(day)}, true},
		{"an outage", []step{ntpd, pass(9 * time.Hour)}, true},
		{"the daemon restarts in an outage", []step{timesyncd, pass(day), restartDaemon}, true},
		{"chrony restarts in an outage", []step{ntpd, pass(day), chronyStarts}, true},
		{"ntpsec restarts in an outage", []step{ntpd, pass(day), oldNTPsecStarts}, true},
		{"an outage of over a month", []step{ntpd, pass(31 * day)}, false},
		{"the service is back after that", []step{ntpd, pass(31 * day), ntpd}, true},
		{"set by hand, that instant", []step{ntpd, setByHand}, false},
		{"set by hand in an outage", []step{ntpd, pass(day), setByHand, restartDaemon}, false},
	} {
		m := &machine{kernelErrors: kernelErrors{ceiling, ceiling}, wall: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)}
		restartDaemon(m)
		for _, step := range tc.steps {
			step(m)
		}
		if got := m.daemon.at(m.wall, m.running); got != tc.want {
			t.Errorf("%s: trusted is %v", tc.name, got)
		}
	}
}
