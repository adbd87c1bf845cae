package serialbus

import (
	"fmt"
	"strings"
	"time"
)

// Parity is spelled as in the configuration.
type Parity string

// The parities that a port can have.
const (
	NoParity   Parity = "none"
	EvenParity Parity = "even"
	OddParity  Parity = "odd"
)

const (
	minBaud = 300
	maxBaud = 4_000_000
)

// Mode is how characters go over a line. They always have eight data bits.
type Mode struct {
	Baud     int
	Parity   Parity
	StopBits int
}

// DefaultMode is 9600 8N1, which most sensors leave the factory with.
var DefaultMode = Mode{Baud: 9600, Parity: NoParity, StopBits: 1}

// ParseParity also takes the letters of a data sheet's "8E1". What it does not
// know is left for [Mode.Check] to report.
func ParseParity(text string) Parity {
	for _, parity := range []Parity{NoParity, EvenParity, OddParity} {
		if strings.EqualFold(text, string(parity)) || strings.EqualFold(text, string(parity[:1])) {
			return parity
		}
	}
	return Parity(text)
}

// Check calls reject for each setting that no port can have, and reports
// whether there was none.
func (m Mode) Check(reject func(key, format string, args ...any)) bool {
	ok := true
	if m.Baud < minBaud || m.Baud > maxBaud {
		reject("baud", "%d is not between %d and %d; most devices use 9600, 19200 or 115200", m.Baud, minBaud, maxBaud)
		ok = false
	}
	if m.Parity != NoParity && m.Parity != EvenParity && m.Parity != OddParity {
		reject("parity", `%q is not a parity; use "none", "even" or "odd"`, m.Parity)
		ok = false
	}
	if m.StopBits != 1 && m.StopBits != 2 {
		reject("stop_bits", "%d is not a number of stop bits; use 1 or 2", m.StopBits)
		ok = false
	}
	return ok
}

// Duration is how long this many characters take on the wire.
func (m Mode) Duration(characters int) time.Duration {
	bits := 1 + 8 + m.StopBits
	if m.Parity != NoParity {
		bits++
	}
	return time.Duration(characters*bits) * time.Second / time.Duration(m.Baud)
}

// String gives the usual short form, as in "9600 8N1".
func (m Mode) String() string {
	return fmt.Sprintf("%d 8%s%d", m.Baud, strings.ToUpper(fmt.Sprintf("%.1s", m.Parity)), m.StopBits)
}

// Keys returns the lines of a [[sensor]] table that select this mode.
func (m Mode) Keys() []string {
	return []string{fmt.Sprintf("baud = %d", m.Baud), fmt.Sprintf("parity = %q", m.Parity), fmt.Sprintf("stop_bits = %d", m.StopBits)}
}

// differences calls report for each key that m and other disagree on.
func (m Mode) differences(other Mode, report func(key, mine, theirs string)) {
	for i, line := range m.Keys() {
		key, mine, _ := strings.Cut(line, " = ")
		if _, theirs, _ := strings.Cut(other.Keys()[i], " = "); mine != theirs {
			report(key, mine, theirs)
		}
	}
}
