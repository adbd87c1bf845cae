package table

import (
	"strings"

	"roomgate/gateway/platform/table/cell"
)

// TextPrefix before a name makes a spreadsheet take it for text.
const TextPrefix = "'"

// Escape adds TextPrefix to a name that a spreadsheet would take for a number,
// a date, a truth value or a formula.
func Escape(name string) string {
	word := strings.ToLower(strings.TrimRight(name, "0123456789-"))
	isBoolean := word == "true" || word == "false" || word == "wahr" || word == "falsch"
	if strings.IndexAny(name, "=+-@0123456789") == 0 || isBoolean || cell.Month(word) > 0 {
		return TextPrefix + name
	}
	return name
}

// Unescape undoes Escape.
func Unescape(name string) string { return strings.TrimPrefix(name, TextPrefix) }
