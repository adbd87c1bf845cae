package mqtt

import (
	"strings"

	"roomgate/drivers"
)

// path is keys and list indexes joined by dots. No character is special: a
// dot may as well be part of a key, as in "pm2.5".
type path string

func checkPath(settings drivers.Settings, key, text string) path {
	if text == "" {
		settings.Reject(key, `is empty; write the keys that lead to the field, joined by dots, as in "object.co2"`)
	} else if plain, ok := strings.CutPrefix(text, "$."); ok {
		settings.Reject(key, "is JSONPath; write only keys and list indexes joined by dots, as in %q",
			strings.NewReplacer("[", ".", "]", "").Replace(plain))
	}
	return path(text)
}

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
