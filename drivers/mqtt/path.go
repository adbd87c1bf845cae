package mqtt

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"roomgate/drivers"
)

// path is keys and list indexes joined by dots. No character is special: a
// dot may as well be part of a key, as in "pm2.5". That is why paths are
// walked here and never handed to gjson's query language.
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

// in returns the first value that p leads to, which may not exist.
func (p path) in(parent gjson.Result) (found gjson.Result) {
	if parent.Type != gjson.JSON {
		return found
	}
	isList, index := parent.IsArray(), 0
	parent.ForEach(func(key, value gjson.Result) bool {
		name := key.Str
		if isList {
			name = strconv.Itoa(index)
			index++
		}
		if rest, ok := strings.CutPrefix(string(p), name); ok && rest == "" {
			found = value
		} else if ok && rest[0] == '.' {
			found = path(rest[1:]).in(value)
		}
		return !found.Exists()
	})
	return found
}

func (p path) lastKey() string { return string(p[strings.LastIndexByte(string(p), '.')+1:]) }
