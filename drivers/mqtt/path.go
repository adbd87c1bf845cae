package mqtt

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// path is keys and list items joined by dots. An item is an index, or is picked
// by its fields, as in "values[id=co2].v". No character is special in a key that
// the message has, such as "pm2.5".
type path string

// in returns the value that p leads to. That is null if the list is there but
// the item that is picked is not.
func (p path) in(parent node) (node, bool) { return p.follow(parent, nil) }

// follow is in, with indexes kept to the items that they meant before.
func (p path) follow(parent node, known places) (node, bool) {
	parent = parent.opened()
	if parent.err != nil {
		return parent, true
	}
	var noItem node
	missed := false
	for i := range p.keyEnds {
		rest := p[i:]
		child, ok := p.child(i, parent, known)
		if ok && rest != "" {
			if _, inList := parent.value.([]any); !inList || child.value != nil {
				child, ok = path(strings.TrimPrefix(string(rest), ".")).follow(child, known)
			}
		}
		if ok && child.value != nil {
			return child, true
		}
		if ok {
			noItem, missed = child, true
		}
	}
	return noItem, missed
}

// keyEnds yields where the first key may end. Brackets come last, so that a key
// that has some is found as it is.
func (p path) keyEnds(yield func(int) bool) {
	for i := range len(p) + 1 {
		if (i == len(p) || p[i] == '.') && !yield(i) {
			return
		}
	}
	for i := 1; i < len(p); i++ {
		if p[i] == '[' && !yield(i) {
			return
		}
	}
}

// child returns the member or item that the first n bytes of p name.
func (p path) child(n int, parent node, known places) (node, bool) {
	key := string(p[:n])
	items, isList := parent.value.([]any)
	if !isList {
		value, ok := parent.members()[key]
		return parent.below(value), ok
	}
	key, bracketed := unbracket(key)
	if index, err := strconv.ParseUint(key, 10, 31); err == nil {
		return known.item(len(p), parent, int(index))
	}
	if !bracketed && strings.ContainsAny(key, ".[") {
		return node{}, false
	}
	conditions := parseConditions(key)
	if conditions == nil && bracketed { // As in "values[co2]".
		if l := layoutOf(items); l != nil && !strings.ContainsAny(key, "=<>") {
			conditions = parseConditions(l.key + "=" + key)
		}
	}
	if conditions == nil {
		return node{}, false
	}
	var picked node
	for _, item := range items {
		if !allHold(conditions, parent.below(item)) {
			continue
		}
		if picked.value != nil {
			return node{err: fmt.Errorf("several items have %s; add a field that tells them apart, as in [id=co2,channel=1], or set batch and where", excerpt(key))}, true
		}
		picked = parent.below(item)
	}
	return picked, true
}

// unbracket takes off our brackets, and those of JSONPath, JMESPath and GJSON.
func unbracket(key string) (string, bool) {
	for _, pair := range [][2]string{{"[?(", ")]"}, {"[?", "]"}, {"[", "]"}, {"#(", ")"}} {
		if inner, ok := strings.CutPrefix(key, pair[0]); ok && strings.Index(inner, pair[1]) == len(inner)-len(pair[1]) {
			return strings.CutSuffix(inner, pair[1])
		}
	}
	return key, false
}

func (p path) lastKey() string { return string(p[strings.LastIndexByte(string(p), '.')+1:]) }

// holder returns the object that has, or would have, the last key of p.
func (p path) holder(root node) node {
	if dot := strings.LastIndexByte(string(p), '.'); dot >= 0 && !root.has(string(p)) {
		return p[:dot].at(root)
	}
	return root
}

// at returns the object or other value that p leads to, or null.
func (p path) at(root node) node {
	found, _ := p.in(root)
	return found.opened()
}

// condition is a field and the value that it must have.
type condition struct {
	path
	want string
}

func newCondition(p path, want string) condition { return condition{p, canonical(want)} }

// parseConditions reads `id=co2` or `@.id == "co2" && n == 1`, and returns nil for other text.
func parseConditions(text string) []condition {
	var conditions []condition
	for part := range strings.SplitSeq(strings.ReplaceAll(text, "&&", ","), ",") {
		key, want, ok := strings.Cut(part, "=")
		if !ok || strings.ContainsAny(key, "!<>") {
			return nil
		}
		const quotes = " \"'`"
		key = strings.TrimLeft(strings.Trim(key, quotes), "@.")
		conditions = append(conditions, newCondition(path(key), strings.Trim(strings.TrimPrefix(want, "="), quotes)))
	}
	return conditions
}

// test reports whether object has the field, and whether that has the value.
func (c condition) test(object node) (present, holds bool) {
	found, _ := c.in(object)
	if !found.isSingle() {
		return false, false
	}
	text := found.text()
	if number, ok := found.value.(json.Number); ok && strings.ContainsAny(text, "eE") {
		value, _ := number.Float64() // One that is out of range equals nothing.
		text = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return true, canonical(text) == c.want
}

func allHold(conditions []condition, object node) bool {
	for _, c := range conditions {
		if _, holds := c.test(object); !holds {
			return false
		}
	}
	return true
}

// canonical spells equal decimal numbers alike. A float would confuse long
// serial numbers, and take an address such as 00e1 for zero.
func canonical(text string) string {
	text = strings.TrimSpace(text)
	digits, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	if whole == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return text
	}
	digits = strings.TrimLeft(whole, "0") + "." + strings.TrimRight(fraction, "0")
	if negative && digits != "." {
		return "-0" + digits
	}
	return "0" + digits
}
