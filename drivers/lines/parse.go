package lines

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"roomgate/drivers"
	"roomgate/gateway/platform/table"
)

// failedFloats are how boards print a float that is no number, each before
// any that it contains.
var failedFloats = []string{"-nan", "nan", "NaN", "-inf", "inf", "-Infinity", "Infinity", "ovf"}

// isText reports whether line is free of the bytes that noise or a wrong baud rate leave.
func isText(line string) bool {
	return utf8.ValidString(line) && !strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
}

// parseNumber reads a finite decimal number.
func parseNumber(text string) (float64, error) {
	// ParseFloat alone would also take nan, inf and hexadecimal.
	if strings.Trim(text, "0123456789+-.eE") == "" {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number, nil
		}
	}
	if isFailedFloat(text) {
		return 0, fmt.Errorf("the board printed %s; check the sensor on it", text)
	}
	return 0, fmt.Errorf("%.40q is not a number; have the board print digits with a decimal point, and no unit attached", text)
}

// isNumeric reports whether text is a number, or a board's attempt at one.
func isNumeric(text string) bool {
	_, err := parseNumber(text)
	return err == nil || isFailedFloat(text)
}

func isFailedFloat(text string) bool { return text == "null" || slices.Contains(failedFloats, text) }

// pair is a name and the text of its value.
type pair struct{ Name, Value string }

// parsePairs reads "co2=612 temp=21.5" and "co2: 612 ppm, temp: 21.5". It returns
// nil for a sentence that merely holds a pair.
func parsePairs(line string) []pair {
	var pairs []pair
	unitMayFollow := false
	for _, word := range words(line) {
		sign, last := strings.IndexAny(word, "=:"), len(pairs)-1
		switch {
		case sign > 0 && isName(word[:sign]):
			pairs = append(pairs, pair{word[:sign], word[sign+1:]})
			unitMayFollow = true
		case last >= 0 && pairs[last].Value == "":
			pairs[last].Value = word
		case unitMayFollow && !isDigit(word[0]):
			unitMayFollow = false
		default:
			return nil
		}
	}
	return pairs
}

// words cuts at blanks, semicolons and commas. It leaves a comma between two
// digits, so that "21,5" is an error rather than 21.
func words(line string) []string {
	text := []byte(strings.NewReplacer(" =", "=", " :", ":").Replace(line))
	for i, b := range text {
		decimal := i > 0 && i+1 < len(text) && isDigit(text[i-1]) && isDigit(text[i+1])
		if b == ';' || b == ',' && !decimal {
			text[i] = ' '
		}
	}
	return strings.Fields(string(text))
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isName reports whether text can be a key or a column's name.
func isName(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return (unicode.IsLetter(first) || first == '_') && !isFailedFloat(text)
}

// splitCells cuts a line of CSV at tabs, or else semicolons, or else commas.
func splitCells(line string) []string {
	separator := ','
	if strings.Contains(line, "\t") {
		separator = '\t'
	} else if strings.Contains(line, ";") {
		separator = ';'
	}
	cells := table.Split(line, separator)
	for i, cell := range cells {
		cells[i] = strings.Trim(cell, ` "`)
	}
	return cells
}

// parseObject reads a JSON object. It takes a bare nan as null, so that one
// failed sensor does not cost a board's other values.
func parseObject(line string) (gjson.Result, bool) {
	if !strings.HasPrefix(line, "{") {
		return gjson.Result{}, false
	}
	if !gjson.Valid(line) {
		parts := strings.Split(line, `"`)
		for i := 0; i < len(parts); i += 2 { // those outside strings
			for _, word := range failedFloats {
				parts[i] = strings.ReplaceAll(parts[i], word, "null")
			}
		}
		line = strings.Join(parts, `"`)
	}
	return gjson.Parse(line), gjson.Valid(line)
}

// jsonValue reads a JSON value as its text would be read elsewhere, but for true and false.
func jsonValue(value gjson.Result) drivers.Value {
	switch {
	case value.IsBool():
		return drivers.Value{Number: float64(value.Int()), Word: value.Raw}
	case value.Type == gjson.String:
		return textValue(value.Str)
	}
	number, err := parseNumber(value.Raw)
	return drivers.Value{Number: number, Err: err}
}

// textValue reads a number, and passes on other text, for which the gateway may know one.
func textValue(text string) (value drivers.Value) {
	value.Number, value.Err = parseNumber(text)
	if !isNumeric(text) {
		value.Word = text
	}
	return value
}

// isWord reports whether text can name a state, as "open" does.
func isWord(text string) bool {
	return isName(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '-' })
}
