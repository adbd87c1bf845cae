package mqtt

import (
	"fmt"
	"regexp"
	"sync"

	"github.com/tidwall/gjson"
)

const (
	// maxDepth keeps the validator's recursion shallow.
	maxDepth = 32
	// maxRepair keeps the slow search for bareNonFinite to small payloads.
	maxRepair = 8 << 10
)

// bareNonFinite is what printf and Python write for a failed measurement.
var bareNonFinite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(":\s*)(-?(?:nan|inf|infinity))\b`)
})

func parseJSON(text string) (gjson.Result, error) {
	if nestedTooDeep(text) {
		return gjson.Result{}, fmt.Errorf("expected JSON at most %d levels deep, got %s", maxDepth, excerpt(text))
	}
	if gjson.Valid(text) {
		return gjson.Parse(text), nil
	}
	if len(text) <= maxRepair {
		// In quotes, such a field is refused alone and the others are kept.
		if quoted := bareNonFinite().ReplaceAllString(text, `$1"$2"`); gjson.Valid(quoted) {
			return gjson.Parse(quoted), nil
		}
	}
	return gjson.Result{}, fmt.Errorf("expected valid JSON, got %s", excerpt(text))
}

func nestedTooDeep(text string) bool {
	depth, inString := 0, false
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > maxDepth
}

// excerpt quotes the start of text so that it is safe in a log.
func excerpt(text string) string {
	const most = 80
	more := ""
	if len(text) > most {
		text, more = text[:most], "..."
	}
	return fmt.Sprintf("%#q%s", text, more)
}
