package mqtt

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"roomgate/gateway/platform/text"
)

const (
	// maxDepth keeps the decoder's recursion shallow.
	maxDepth = 32
	// maxRepair keeps the slow search for bareNonFinite to small payloads.
	maxRepair = 8 << 10
)

// bareNonFinite is what printf and Python write for a failed measurement.
var bareNonFinite = text.Pattern(`(?i)(":\s*)(-?(?:nan|inf|infinity))\b`)

// node is a value in a JSON document.
type node struct {
	// value is a map, a slice, a string, a json.Number, a bool or nil.
	value any
	// raw is the document as it was sent, in its root.
	raw string
	// depth counts the objects and lists around it.
	depth int
	// siblings is the object that it is a member of, if it is one.
	siblings map[string]any
	// err says why a path that led here has no value.
	err error
}

// parseJSON reads a document that lies depth levels within another.
func parseJSON(text string, depth int) (node, error) {
	if nestedTooDeep(text, depth) {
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
	root.depth = depth
	return root, nil
}

type decoder struct {
	*json.Decoder
	input strings.Reader
}

// decoders are reused, as a new one takes more memory than a usual message.
var decoders = sync.Pool{New: func() any {
	d := new(decoder)
	d.Decoder = json.NewDecoder(&d.input)
	d.UseNumber() // or else 1e999 would cost the whole message
	return d
}}

func unmarshal(text string) (node, bool) {
	root, d := node{raw: text}, decoders.Get().(*decoder)
	d.input.Reset(text)
	end := d.InputOffset() + int64(len(text))
	ok := d.Decode(&root.value) == nil && d.InputOffset() == end
	if ok && isDocument(text) { // Else it may hold an error, or the rest of the text.
		decoders.Put(d)
	}
	return root, ok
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

// opened returns the document in a string that holds one, and otherwise n.
func (n node) opened() node {
	text, _ := n.value.(string)
	text = strings.TrimSpace(text)
	if !isDocument(text) {
		return n
	}
	inner, err := parseJSON(text, n.depth)
	inner.err = err
	return inner
}

// isFlat reports whether n is an object in which no path of several keys leads anywhere.
func (n node) isFlat() bool {
	for key, value := range n.members() {
		text, _ := value.(string)
		if value != nil && !n.below(value).isSingle() || isDocument(strings.TrimSpace(text)) || strings.Contains(key, ".") {
			return false
		}
	}
	return n.members() != nil
}

func isDocument(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// below returns a member or an item of n.
func (n node) below(value any) node {
	return node{value: value, depth: n.depth + 1, siblings: n.members()}
}

func (n node) members() map[string]any {
	members, _ := n.value.(map[string]any)
	return members
}

func (n node) has(key string) bool {
	_, ok := n.members()[key]
	return ok
}

func (n node) stringAt(key string) string {
	text, _ := n.members()[key].(string)
	return text
}

// isSingle reports whether n is a number, text, true or false.
func (n node) isSingle() bool {
	switch n.value.(type) {
	case json.Number, string, bool:
		return true
	}
	return false
}

func nestedTooDeep(text string, depth int) bool {
	inString := false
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
