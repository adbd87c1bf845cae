package quantity

import "strings"

var stateWords = map[string]float64{
	"on": 1, "true": 1, "yes": 1, "open": 1, "opened": 1, "occupied": 1, "active": 1, "detected": 1, "present": 1,
	"motion": 1, "trigger": 1, "triggered": 1, "tilt": 1, "tilted": 1,

	"off": 0, "false": 0, "no": 0, "closed": 0, "close": 0, "shut": 0, "vacant": 0, "unoccupied": 0, "inactive": 0,
	"clear": 0, "absent": 0, "idle": 0, "normal": 0, "none": 0,
}

// State returns the 0 or 1 that a usual word stands for, in any case.
func State(word string) (number float64, ok bool) {
	number, ok = stateWords[strings.ToLower(word)]
	return number, ok
}
