// Package gpio reads a switch, such as a PIR or a reed contact, on a pin.
//
// It goes by the edges that the kernel has timed, so a pulse that outlasts the
// debounce is reported even if the process was not running during it, unless
// more than the kernel's 16 edges came meanwhile. Nothing is opened, and nothing
// runs, until a sensor streams. A cut wire looks like a level.
package gpio

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	periph "periph.io/x/conn/v3/gpio"

	"roomgate/drivers"
)

// Driver is `driver = "gpio"`.
var Driver = drivers.Driver{Name: "gpio", Configure: configure}

const (
	// defaultDebounce outlasts the bounce of a contact and a half wave of mains hum,
	// and is far shorter than a PIR's pulse.
	defaultDebounce = 50 * time.Millisecond
	maxDebounce     = 10 * time.Second
	// backlog is how many changes may wait for a gateway that is busy.
	backlog = 1024
)

var pulls = map[string]periph.Pull{"up": periph.PullUp, "down": periph.PullDown, "none": periph.PullNoChange}

// pin is a line by its number or else its name, on a chip or else wherever it is found.
type pin struct {
	chip   string
	number int
	name   string
}

func (p pin) String() string {
	text := fmt.Sprintf("pin %d", p.number)
	if p.name != "" {
		text = fmt.Sprintf("pin %.70q", p.name)
	}
	if p.chip != "" {
		text += " of " + p.chip
	}
	return text
}

type device struct {
	pin      pin
	pull     periph.Pull
	invert   bool
	debounce time.Duration
	// repeat is how long a level goes unreported at most.
	repeat   time.Duration
	channels []drivers.Channel
	open     func(pin, periph.Pull) (line, error)
}

func configure(setup drivers.Setup) drivers.Device {
	settings := setup.Settings
	d := &device{
		pull:     readPull(setup),
		invert:   settings.Bool("invert", false),
		debounce: settings.Duration("debounce", defaultDebounce),
		repeat:   setup.Interval * 9 / 10, // A late timer must not stretch it beyond the interval.
		open:     openLine,
	}
	if d.debounce < time.Millisecond || d.debounce > maxDebounce {
		settings.Reject("debounce", "%v is out of range; use 1ms to %v", d.debounce, maxDebounce)
	}
	if len(setup.Reads) == 0 {
		settings.Reject("read", "is missing, and a pin does not say what is wired to it; add a line such as read.motion = {} or read.door = {}")
	}
	for _, read := range setup.Reads {
		if read.Settings.Has("from") {
			read.Settings.Reject("from", "a pin has only its level; remove the key, and name the pin in the sensor's pin")
		}
		d.channels = append(d.channels, drivers.Channel{Name: read.From})
	}
	var ok bool
	if d.pin, ok = readPin(settings); ok {
		claim(setup, d.pin)
	}
	return d
}

func readPin(settings drivers.Settings) (p pin, ok bool) {
	ok = true
	if p.chip = settings.String("chip", ""); settings.Has("chip") {
		if p.chip = filepath.Clean(p.chip); !filepath.IsAbs(p.chip) {
			settings.Reject("chip", `needs the full path of a GPIO chip, such as "/dev/gpiochip0"`)
			ok = false
		}
	}
	if settings.IsInt("pin") {
		p.number = settings.Int("pin", 0)
	} else {
		p.name = settings.String("pin", "")
		if number, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(strings.ToUpper(p.name), "GPIO"))); err == nil {
			p.number, p.name = number, ""
		} else if p.name == "" {
			p.number = -1
		}
	}
	if p.number < 0 {
		settings.Reject("pin", `needs a GPIO number, as in pin = 17 or pin = "GPIO17" for pin 11 of a Raspberry Pi's header`)
		ok = false
	}
	return p, ok
}

// readPull lets an open wire read as no motion, and as an open contact.
func readPull(setup drivers.Setup) periph.Pull {
	isDetector := func(r drivers.Read) bool { return r.From == "motion" || r.From == "presence" }
	isContact := func(r drivers.Read) bool { return r.From == "door" || r.From == "window" }
	usual := "up"
	if slices.ContainsFunc(setup.Reads, isDetector) && !slices.ContainsFunc(setup.Reads, isContact) {
		usual = "down"
	}
	if usual == "down" && setup.Settings.Bool("invert", false) {
		usual = "up" // Such a detector has a relay or an open collector, to ground.
	}
	text := setup.Settings.String("pull", usual)
	pull, ok := pulls[text]
	if !ok {
		setup.Settings.Reject("pull", `%.70q is not a resistor's direction; use "up", "down" or "none"`, text)
	}
	return pull
}

// claim rejects a pin that an earlier sensor has. One without a chip may be on any.
func claim(setup drivers.Setup, p pin) {
	holders := drivers.Borrow(setup.Buses, fmt.Sprint("gpio:", pin{number: p.number, name: p.name}), func() map[string]string { return map[string]string{} })
	for chip, holder := range holders {
		if chip == p.chip || chip == "" || p.chip == "" {
			setup.Settings.Reject("pin", "%v is in use by sensor %.70q; give each a pin of its own, or list both rooms in one sensor's room; "+
				"if they are on different chips, set chip in both", p, holder)
			return
		}
	}
	holders[p.chip] = setup.Settings.String("id", "")
}

// Channels gives the level each name that a read has.
func (d *device) Channels() []drivers.Channel { return d.channels }

func (d *device) Stream(ctx context.Context, clock drivers.Clock, emit func(drivers.Sample, error)) error {
	l, err := d.open(d.pin, d.pull)
	if err != nil {
		return err
	}
	// The edges are taken while emit waits, or the kernel would drop them.
	reports := make(chan report, backlog)
	go func() {
		defer close(reports)
		defer l.Close()
		err = d.watch(ctx, l, func(r report) {
			select {
			case reports <- r:
			case <-ctx.Done():
			}
		})
	}()
	for r := range reports {
		switch {
		case ctx.Err() != nil:
		case r.unsteady:
			emit(drivers.Sample{}, fmt.Errorf("%v never keeps a level for the debounce of %v; check its wire and ground, and set pull", d.pin, d.debounce))
		default:
			emit(drivers.Sample{Stamp: clock.Now().Add(-time.Since(r.at)), Values: d.values(r.high)}, nil)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%v was lost (%w); check that its chip is plugged in", d.pin, err)
}

func (d *device) values(high bool) []drivers.Value {
	values := make([]drivers.Value, len(d.channels))
	for i, channel := range d.channels {
		values[i].Channel = channel.Name
		if high != d.invert {
			values[i].Number = 1
		}
	}
	return values
}
