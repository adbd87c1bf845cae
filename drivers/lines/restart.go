package lines

import (
	"math"
	"regexp"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/warmup"
)

// unsetFor is how long after a restart a 0 may be a variable that no measurement has set yet.
const unsetFor = 30 * time.Second

// bootMessage matches what boot loaders and most sketches print as they start.
var bootMessage = regexp.MustCompile(`(?i)\b(rst|(re)?(boot|start)(ed|ing|up)?|reset|setup|init(iali[sz]\w+)?|warm(ing|[ -]?up))\b`)

// restarts withholds what a board prints between a restart and its first measurements.
type restarts struct {
	warmup   warmup.Timer
	channels map[drivers.ChannelName]*channel
	// printed counts each channel's values since the last boot message.
	printed map[drivers.ChannelName]int
	running bool // a channel has had two, so a boot message is no part of every round
	seen    bool // there has been a restart, or the first start
}

type channel struct {
	// analogue is set for a channel whose 0 is no state: a temperature, or one that has been beyond 1.
	analogue bool
	// unset is true from a restart until its first other number.
	unset bool
}

func newRestarts(setup drivers.Setup) restarts {
	r := restarts{warmup: warmup.Read(setup.Settings, 0), channels: map[drivers.ChannelName]*channel{}, printed: map[drivers.ChannelName]int{}}
	for _, read := range setup.Reads {
		r.channels[read.From] = &channel{analogue: read.Signed}
	}
	return r
}

// note takes a line without values, and reports whether a warm-up begins again with it.
func (r *restarts) note(line string) bool {
	if !bootMessage.MatchString(line) {
		return false
	}
	restarted, again := r.running || !r.seen, r.running
	r.running, r.seen = false, true
	clear(r.printed)
	if restarted {
		r.warmup.Restart()
		for _, c := range r.channels {
			c.unset = true
		}
	}
	return again && r.warmup.Check() != nil
}

// measured returns those of a line's values that are readings.
func (r *restarts) measured(values []drivers.Value) []drivers.Value {
	isZero := func(v drivers.Value) bool { return v.Number == 0 && v.Err == nil && v.Word == "" }
	unset := false
	for _, v := range values {
		if r.channels[v.Channel] == nil {
			r.channels[v.Channel] = &channel{}
		}
		c := r.channels[v.Channel]
		c.analogue, c.unset = c.analogue || math.Abs(v.Number) > 1, c.unset && v.Number == 0
		unset = unset || isZero(v) && c.analogue && c.unset
		r.printed[v.Channel]++
		r.running = r.running || r.printed[v.Channel] > 1
	}
	switch {
	case r.warmup.Check() != nil:
		return nil
	case unset && r.warmup.RestartedWithin(unsetFor):
		return slices.DeleteFunc(values, isZero)
	}
	return values
}
