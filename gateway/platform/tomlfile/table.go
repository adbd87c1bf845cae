package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// table reads typed keys from a node and remembers which were asked for. It
// is the drivers.Settings of a sensor.
type table struct {
	*node
	report *report
	asked  []string
	// lacking holds what was said of absent keys, until finish knows whether
	// a typo explains it.
	lacking []lack
	// rejected is set once any key has been found wrong.
	rejected bool
}

type lack struct{ key, message string }

func (t *table) get(key string) *node {
	if !slices.Contains(t.asked, key) {
		t.asked = append(t.asked, key)
	}
	return t.fields[key]
}

// typed returns the key's value if it is of one of the kinds.
func (t *table) typed(key, want string, kinds ...kind) *node {
	n := t.get(key)
	if n == nil || slices.Contains(kinds, n.kind) {
		return n
	}
	t.Reject(key, "is %s; write %s", n.kind, want)
	n.faulted = true
	return nil
}

// sound reports whether the key is present and has not been found wrong.
func (t *table) sound(key string) bool { return t.Has(key) && !t.fields[key].faulted }

// placeOf returns where the key is, or else where it would go.
func (t *table) placeOf(key string) Place {
	if n := t.fields[key]; n != nil {
		return n.at
	}
	return t.at.below(key)
}

// Reject keeps the first problem of a key, since others follow from it. A
// list may have one for each item.
func (t *table) Reject(key, format string, args ...any) {
	t.rejected = true
	switch n := t.get(key); {
	case n == nil:
		if !slices.ContainsFunc(t.lacking, func(l lack) bool { return l.key == key }) {
			t.lacking = append(t.lacking, lack{key, fmt.Sprintf(format, args...)})
		}
	case !n.faulted:
		t.report.problem(n.at, format, args...)
		n.faulted = n.kind != listKind
	}
}

func (t *table) Has(key string) bool { return t.get(key) != nil }

func (t *table) String(key, fallback string) string {
	if n := t.typed(key, "text in quotes", textKind); n != nil {
		return n.text
	}
	return fallback
}

// word is String for a name, which may be a number without quotes: floor = 1.
func (t *table) word(key, fallback string) string {
	if n := t.typed(key, "text in quotes", textKind, integerKind); n != nil {
		return n.text
	}
	return fallback
}

// Strings takes a single value as a list of one, and whole numbers as text.
func (t *table) Strings(key string, fallback []string) []string {
	const want = `a list of text, such as ["a", "b"]`
	n := t.typed(key, want, listKind, textKind, integerKind)
	if n == nil {
		return fallback
	}
	if n.kind != listKind {
		return []string{n.text}
	}
	if len(n.items) > maxRooms {
		t.Reject(key, "has %d items and the limit is %d; shorten it", len(n.items), maxRooms)
		n.faulted = true
		return fallback
	}
	texts := make([]string, len(n.items))
	for i, item := range n.items {
		if item.kind != textKind && item.kind != integerKind {
			t.Reject(key, "item %d is %s; write %s", i+1, item.kind, want)
			n.faulted = true
			return fallback
		}
		texts[i] = item.text
	}
	return texts
}

func (t *table) Int(key string, fallback int) int {
	n := t.typed(key, "a whole number, without quotes", integerKind)
	if n == nil {
		return fallback
	}
	// 32 bits everywhere, so that a file checked on a laptop loads on a Pi.
	number, err := strconv.ParseInt(n.text, 0, 32)
	if err != nil {
		t.Reject(key, "is too large; write a number within ±%d", math.MaxInt32)
		return fallback
	}
	return int(number)
}

func (t *table) intWithin(key string, fallback, least, most int) int {
	number := t.Int(key, fallback)
	if number < least || number > most {
		t.Reject(key, "%d is out of range; write a number from %d to %d", number, least, most)
		return fallback
	}
	return number
}

func (t *table) Float(key string, fallback float64) float64 {
	n := t.typed(key, "a number, without quotes", floatKind, integerKind)
	if n == nil {
		return fallback
	}
	if whole, err := strconv.ParseInt(n.text, 0, 64); err == nil {
		return float64(whole)
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(n.text, "_", ""), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		t.Reject(key, "is not finite; write an ordinary number")
		return fallback
	}
	return number
}

func (t *table) Bool(key string, fallback bool) bool {
	if n := t.typed(key, "true or false, without quotes", boolKind); n != nil {
		return n.text == "true"
	}
	return fallback
}

func (t *table) Duration(key string, fallback time.Duration) time.Duration {
	n := t.typed(key, "a duration such as "+durationExamples, textKind, integerKind, floatKind)
	if n == nil {
		return fallback
	}
	d, err := ParseDuration(n.text)
	if err != nil {
		t.Reject(key, "%v", err)
		return fallback
	}
	return d
}

// child returns a reader for a table within this one, or nil if key is no table.
func (t *table) child(key, want string) *table {
	if n := t.typed(key, want, tableKind); n != nil {
		return &table{node: n, report: t.report}
	}
	return nil
}
