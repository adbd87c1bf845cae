package mqtt

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const (
	// maxDepth keeps the decoder's recursion shallow.
	maxDepth = 32
	// maxRepair keeps the slow search for bareNonFinite to small payloads.
	maxRepair = 8 << 10
)

// bareNonFinite is what printf and Python write for a failed measurement.
var bareNonFinite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(":\s*)(-?(?:nan|inf|infinity))\b`)
})

// node is a value in a JSON document.
type node struct {
	// value is a map, a slice, a string, a json.Number, a bool or nil.
	value any
	// raw is the document as it was sent, in its root.
	raw string
}

func parseJSON(text string) (node, error) {
	if nestedTooDeep(text) {
		return node{}, fmt.Errorf("expected JSON at most %d levels deep, got %s", maxDepth, excerpt(text))
	}
	root, ok := unmarshal(text)
	if !ok && len(text) <= maxRepair {
		// In quotes, such a field is refused alone and the others are kept.
		root, ok = unmarshal(bareNonFinite().ReplaceAllString(text, `$1"$2"`))
	}
	if !ok {
		return node{}, fmt.Errorf("expected valid JSON, got %s", excerpt(text))
	}
	return root, nil
}

func unmarshal(text string) (node, bool) {
	root, decoder := node{raw: text}, json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // or else 1e999 would cost the whole message
	err := decoder.Decode(&root.value)
	return root, err == nil && decoder.InputOffset() == int64(len(text))
}

// text returns a string's content, and any other value as JSON.
func (n node) text() string {
	switch value := n.value.(type) {
	case string:
		return strings.TrimSpace(value)
	case json.Number:
		return string(value)
	}
	if n.raw != "" {
		return n.raw
	}
	encoded, _ := json.Marshal(n.value) // What was decoded can be encoded.
	return string(encoded)
}

// child returns an object's member, or a list's item by its index.
func (n node) child(key string) (node, bool) {
	switch parent := n.value.(type) {
	case map[string]any:
		value, ok := parent[key]
		return node{value: value}, ok
	case []any:
		if i, err := strconv.ParseUint(key, 10, 31); err == nil && int(i) < len(parent) {
			return node{value: parent[i]}, true
		}
	}
	return node{}, false
}

func (n node) stringAt(key string) string {
	member, _ := n.child(key)
	text, _ := member.value.(string)
	return text
}

// path is keys and list indexes joined by dots. No character is special: a
// dot may as well be part of a key, as in "pm2.5".
type path string

// in returns the value that p leads to.
func (p path) in(parent node) (node, bool) {
	for i := range len(p) {
		if p[i] != '.' {
			continue
		}
		if child, ok := parent.child(string(p[:i])); ok {
			if found, ok := p[i+1:].in(child); ok {
				return found, true
			}
		}
	}
	return parent.child(string(p))
}

func (p path) lastKey() string { return string(p[strings.LastIndexByte(string(p), '.')+1:]) }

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
