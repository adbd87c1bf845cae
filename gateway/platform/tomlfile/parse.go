package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"roomgate/gateway/platform/text"
)

// maxDepth is well beyond profile.NAME.read.QUANTITY.KEY.
const maxDepth = 12

// parser builds the tree of one file. It goes on after a syntax error, which
// toml.Unmarshal cannot, so it also makes the checks for repeated keys itself.
type parser struct {
	*report
	schema     *Schema
	name       string
	text       []byte
	toml       unstable.Parser
	lineStarts []int
	// offset is where in the text the TOML parser last started.
	offset int
	// lastLine is where the last good statement ended.
	lastLine int
	// reread is how many bytes have been parsed again after an error. A bracket
	// that is never closed shows only at the end of the file.
	reread int

	root, current *node
	faults        []fault
	// lostTable is set when a header was too broken to guess.
	lostTable bool
}

// fault is a syntax error in a table that may not have its name yet.
type fault struct {
	table   *node
	line    int
	key     string
	message string
}

// parseSource returns a file's tree, and whether it holds all the file's
// tables. For a file over the limits, it sets r.refused.
func parseSource(schema *Schema, s Source, r *report) (root *node, whole bool) {
	p := &parser{report: r, schema: schema, name: s.Name, text: []byte(text.Decode(s.Text)), root: newTableNode(Place{File: s.Name})}
	p.current = p.root
	if tooDense(p.text) {
		r.Refuse(p.root.at, tooManyValues, maxValues)
		return p.root, false
	}
	p.lineStarts = make([]int, 1, bytes.Count(p.text, []byte("\n"))+1)
	for i, c := range p.text {
		if c == '\n' {
			p.lineStarts = append(p.lineStarts, i+1)
		}
	}
	for line := 1; line <= len(p.lineStarts) && len(p.faults) < maxProblems && !r.refused; {
		line = p.parseFrom(line)
	}
	if r.refused {
		return p.root, false
	}
	schema.nameTables(p.root)
	if crowded := p.root.crowded(); crowded != nil {
		r.Refuse(crowded.at, "has over %d keys, which is the limit for one table; is this the right file?", maxKeys)
	}
	for _, f := range p.faults {
		at := f.table.at
		at.Line = f.line
		if f.key != "" {
			at = at.below(f.key)
		}
		r.Reject(at, "%s", f.message)
	}
	r.refused = r.refused || p.reread > maxReread
	return p.root, !p.lostTable
}

// parseFrom reads up to the next syntax error, and returns the line to go on from.
func (p *parser) parseFrom(line int) int {
	p.offset, p.lastLine = p.lineStarts[line-1], line-1
	toml := &p.toml
	toml.Reset(p.text[p.offset:])
	for !p.refused && toml.NextExpression() {
		statement := toml.Expression()
		path, at := p.keyOf(statement)
		if statement.Kind == unstable.KeyValue {
			p.set(p.current, path, p.value(statement.Value(), at, 0))
			p.lastLine = p.lineAt(statement.Raw.Offset + statement.Raw.Length - 1)
		} else {
			p.open(path, statement.Kind == unstable.ArrayTable, at)
			p.lastLine = at.Line
		}
	}
	if err, ok := errors.AsType[*unstable.ParserError](toml.Error()); ok {
		// The highlight is a slice of the text, so its capacity gives its offset.
		offset := min(max(cap(toml.Data())-cap(err.Highlight), 0), len(toml.Data()))
		next := p.skipBroken(p.lineAt(uint32(offset)), err.Message)
		if next <= len(p.lineStarts) {
			p.reread += max(p.offset+offset-p.lineStarts[next-1], 0)
		}
		if p.reread <= maxReread {
			return next
		}
	}
	return len(p.lineStarts) + 1
}

func (p *parser) lineAt(offset uint32) int {
	line, _ := slices.BinarySearch(p.lineStarts, p.offset+int(offset)+1)
	return line
}

// line returns the text of a line, trimmed.
func (p *parser) line(number int) string {
	line, _, _ := bytes.Cut(p.text[p.lineStarts[number-1]:], []byte("\n"))
	return strings.Trim(string(line), " \t\r")
}

// keyOf leaves out what is not needed to see that a key is too deep.
func (p *parser) keyOf(statement *unstable.Node) (path []string, at Place) {
	for keys := statement.Key(); len(path) <= maxDepth+1 && keys.Next(); {
		path = append(path, string(keys.Node().Data))
		at = Place{File: p.name, Line: p.lineAt(keys.Node().Raw.Offset)}
	}
	return path, at
}

var scalarKinds = map[unstable.Kind]kind{
	unstable.String: textKind, unstable.Integer: integerKind, unstable.Float: floatKind, unstable.Bool: boolKind,
}

func (p *parser) value(from *unstable.Node, at Place, depth int) *node {
	switch {
	case depth > maxDepth:
		p.fault(p.current, at.Line, "", tooDeep)
		return brokenNode(at)
	case from.Kind == unstable.Array:
		list := &node{at: at, kind: listKind}
		for items := from.Children(); !p.refused && items.Next(); {
			itemAt := at
			if raw := items.Node().Raw; raw.Length > 0 {
				itemAt.Line = p.lineAt(raw.Offset)
			}
			p.admit(itemAt)
			list.items = append(list.items, p.value(items.Node(), itemAt, depth+1))
		}
		return list
	case from.Kind == unstable.InlineTable:
		inline := newTableNode(at)
		for fields := from.Children(); !p.refused && fields.Next(); {
			path, fieldAt := p.keyOf(fields.Node())
			p.set(inline, path, p.value(fields.Node().Value(), fieldAt, depth+len(path)))
		}
		return inline
	case scalarKinds[from.Kind] != "":
		scalar := &node{at: at, kind: scalarKinds[from.Kind], text: string(from.Data)}
		p.checkLength(at, scalar.text)
		return scalar
	}
	return &node{at: at, kind: dateKind}
}

const tooDeep = "is nested deeper than any setting; remove it"

func brokenNode(at Place) *node { return &node{at: at, kind: brokenKind, faulted: true} }

func (p *parser) fault(table *node, line int, key, format string, args ...any) {
	if len(p.faults) < maxProblems {
		p.faults = append(p.faults, fault{table, line, key, fmt.Sprintf(format, args...)})
	}
}

// set gives a dotted key its value.
func (p *parser) set(table *node, path []string, value *node) {
	table, key := p.descend(table, path[:len(path)-1], value.at), path[len(path)-1]
	p.admitKey(table, key, value.at)
	if first := table.fields[key]; first == nil {
		table.fields[key] = value
	} else if value.kind != brokenKind {
		p.fault(table, value.at.Line, key, SetTwice, first.at.Position())
	}
}

// descend returns the table at path, creating it if need be. Where there can
// be none, it returns one outside the tree.
func (p *parser) descend(table *node, path []string, at Place) *node {
	if len(path) > maxDepth {
		p.fault(table, at.Line, path[0], tooDeep)
		return newTableNode(at)
	}
	for _, key := range path {
		if table.fields[key] == nil {
			p.admitKey(table, key, at)
			table.fields[key] = newTableNode(at)
		}
		next := table.fields[key]
		if next.hasHeader && next.kind == listKind {
			next = next.items[len(next.items)-1]
		}
		if next.kind != tableKind {
			if next.kind != brokenKind {
				p.fault(table, at.Line, key, SetTwice, next.at.Position())
			}
			return newTableNode(at)
		}
		table = next
	}
	return table
}

// open starts the table of a [header] or [[header]]. With the wrong number of
// brackets, it reports them and reads the table as it was meant.
func (p *parser) open(path []string, double bool, at Place) {
	header := fmt.Sprintf("%.70s", strings.Join(path, "."))
	form := p.schema.section(path[0]).Form
	listed, single := form == Listed, form == Single || form == Named
	p.admitKey(p.root, path[0], at)
	switch {
	case listed && len(path) == 1:
		if !double {
			p.fault(p.root, at.Line, "["+header+"]", "needs double brackets, as there can be several; write [[%s]]", header)
		}
		p.openItem(path[0], at)
		return
	case !listed && !single && len(path) == 1:
		// Finish reports an unknown table, once.
		p.current = newTableNode(at)
		if p.root.fields[path[0]] == nil {
			p.root.fields[path[0]] = p.current
		}
		return
	case double && (listed || single):
		p.fault(p.root, at.Line, "[["+header+"]]", "needs single brackets, as there is only one; write [%s]", header)
	}
	p.current = p.descend(p.root, path, at)
	if p.current.hasHeader && !double {
		p.fault(p.root, at.Line, "["+header+"]", "already starts at %s; move these keys there", p.current.at.Position())
	}
	p.current.hasHeader = true
}

func (p *parser) openItem(section string, at Place) {
	p.current = newTableNode(at)
	if p.root.fields[section] == nil {
		p.root.fields[section] = &node{at: at, kind: listKind, hasHeader: true}
	}
	if list := p.root.fields[section]; list.kind == listKind {
		list.items = append(list.items, p.current)
	} else {
		p.lostTable = true // Tables reports what stands in the list's place.
	}
}
