// Package cell reads numbers and time stamps as tools and people write them.
//
// It never guesses: for 1,234 or 01/02/2024 it says what is ambiguous, and
// leaves the choice to a caller that can see the whole file.
package cell

import (
	"math"
	"strconv"
	"strings"
)

// Mark is a decimal mark, or 0 where none is known.
type Mark byte

// The decimal marks.
const (
	Point Mark = '.'
	Comma Mark = ','
)

// Other returns the mark that groups thousands beside m.
func (m Mark) Other() Mark { return Point + Comma - m }

// Number is a number that may have two meanings.
type Number struct {
	// Value takes Mark as the decimal mark.
	Value float64
	// Mark is 0 if the number does not show which is in use.
	Mark Mark
	// Ambiguous is set if Mark may as well group thousands.
	Ambiguous bool
	// Suffix is what follows, such as a unit.
	Suffix string
}

// With returns the value in a file that has the given decimal mark.
func (n Number) With(mark Mark) float64 {
	if n.Ambiguous && mark != n.Mark {
		return math.Round(n.Value * 1000)
	}
	return n.Value
}

// plainNumber reads up to 15 digits with a minus and a decimal mark, which is
// nearly every number. It is written by hand, as a replay takes up to a third
// longer when each goes through ungroup and strconv.
func plainNumber(text string) (n Number, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 15 {
		return n, false
	}
	digits, whole := int64(0), len(text)
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c):
			digits = digits*10 + int64(c-'0')
		case (c == '.' || c == ',') && n.Mark == 0 && i < len(text)-1:
			n.Mark, whole = Mark(c), i
		default:
			return n, false
		}
	}
	decimals := max(len(text)-whole-1, 0)
	// Both are exact, so the quotient is rounded correctly.
	n.Value = float64(digits) / math.Pow10(decimals)
	if negative {
		n.Value = -n.Value
	}
	n.Ambiguous = decimals == 3 && 1 <= whole && whole <= 3 && text[0] != '0'
	return n, true
}

// ParseNumber reads a finite number with any decimal mark, grouped thousands,
// an exponent or a suffix. An accountant's "5-" and "(5)" are negative.
func ParseNumber(text string) (Number, bool) {
	if n, ok := plainNumber(text); ok {
		return n, true
	}
	sign, text := cutSign(strings.TrimPrefix(text, "'"))
	rest := strings.TrimLeft(text, "0123456789.,' ")
	mantissa := strings.TrimRight(text[:len(text)-len(rest)], " ")
	exponent, rest := cutExponent(rest)

	digits, mark, ok := ungroup(mantissa)
	value, err := strconv.ParseFloat(digits+exponent, 64)
	if !ok || err != nil {
		return Number{}, false
	}
	plain, _ := plainNumber(mantissa + exponent)
	return Number{Value: sign * value, Mark: mark, Ambiguous: plain.Ambiguous, Suffix: strings.TrimSpace(rest)}, true
}

func cutSign(text string) (sign float64, rest string) {
	switch last := len(text) - 1; {
	case last < 1:
		return 1, text
	case text[0] == '-':
		return -1, text[1:]
	case text[0] == '(' && text[last] == ')':
		return -1, text[1:last]
	case text[last] == '-':
		return -1, text[:last]
	}
	return 1, strings.TrimPrefix(text, "+")
}

func cutExponent(text string) (exponent, rest string) {
	if text == "" || text[0] != 'e' && text[0] != 'E' {
		return "", text
	}
	digits := strings.TrimLeft(text[1:], "+-")
	rest = strings.TrimLeft(digits, "0123456789")
	if rest == digits {
		return "", text
	}
	return text[:len(text)-len(rest)], rest
}

// ungroup returns the digits with a decimal point, and the mark they had.
func ungroup(mantissa string) (digits string, mark Mark, ok bool) {
	whole, fraction := mantissa, ""
	if i := strings.LastIndexAny(mantissa, ".,"); i >= 0 {
		mark = Mark(mantissa[i])
		if strings.IndexByte(mantissa, mantissa[i]) == i {
			whole, fraction = mantissa[:i], mantissa[i+1:]
		} else {
			mark = mark.Other() // What repeats is not the decimal mark; the other is.
		}
	}
	if i := strings.IndexAny(whole, ".,' "); i >= 0 {
		groups := strings.Split(whole, whole[i:i+1])
		for _, group := range groups[1:] {
			if len(group) != 3 || i == 0 || i > 3 {
				return "", 0, false
			}
		}
		whole = strings.Join(groups, "")
	}
	return whole + "." + fraction, mark, true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
