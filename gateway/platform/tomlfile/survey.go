package tomlfile

import (
	"strings"

	"roomgate/gateway/platform/text"
)

// Setting is a key with a single value, or with one item of its list.
type Setting struct {
	Place
	Text string
}

// Survey returns what a file sets, whatever is wrong with it. Of a line with a
// syntax error, it takes what stands after the "=".
func Survey(schema *Schema, source Source) (settings []Setting) {
	root, _ := parseSource(schema, source, &report{})
	lines := strings.Split(text.Decode(source.Text), "\n")
	var visit func(at Place, n *node)
	visit = func(at Place, n *node) {
		at.Line = n.at.Line
		switch n.kind {
		case tableKind:
			for _, key := range n.Keys() {
				visit(n.fields[key].at, n.fields[key])
			}
		case listKind:
			for _, item := range n.items {
				visit(at, item)
			}
		case brokenKind:
			_, value, _ := strings.Cut(lines[at.Line-1], "=")
			value, _, _ = strings.Cut(value, " #")
			settings = append(settings, Setting{at, strings.Trim(value, " \t\r\"'“”„‘’[],\u00a0")})
		default:
			settings = append(settings, Setting{at, n.text})
		}
	}
	visit(root.at, root)
	return settings
}
