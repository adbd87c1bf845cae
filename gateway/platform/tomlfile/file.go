// Package tomlfile reads a program's TOML files, and knows where each key was
// written.
//
// It reports every problem at once, each with its file, line, key and fix. A
// key that nothing asks for is a problem. No message quotes a secret, and the
// cost of any file stays in proportion to its size.
package tomlfile

import (
	"iter"
	"path/filepath"
	"slices"
)

// File is a main file and its drop-ins, as one tree.
type File struct {
	report
	// Root holds the sections.
	Root   *Table
	schema *Schema
	// Folder is the main file's, which relative paths resolve against.
	Folder string
	// doubtful are the sections that may have lost a table to a mistake.
	doubtful []string
	// opened are the tables that Finish looks at.
	opened []*Table
	// passwords are by file, as many accounts may name one.
	passwords map[string]Secret
}

// Parse fails only if there is no use in reading the files. Other mistakes
// are left for [File.Finish].
func Parse(schema *Schema, sources ...Source) (*File, error) {
	f := &File{schema: schema, Folder: filepath.Dir(sources[0].Name), passwords: map[string]Secret{}}
	if absolute, err := filepath.Abs(f.Folder); err == nil {
		f.Folder = absolute
	}
	f.Root = &Table{node: newTableNode(Place{File: sources[0].Name}), file: f}
	for _, section := range schema.Sections {
		f.Root.get(section.Name)
	}
	size := 0
	for _, s := range sources {
		f.files = append(f.files, s.Name)
		size += len(s.Text)
		if size > maxBytes {
			f.Reject(Place{File: s.Name}, "takes the configuration over its limit of %d MiB; move shared keys into a [profile.NAME]", maxBytes>>20)
			return nil, f.Err()
		}
		tree, whole := parseSource(schema, s, &f.report)
		if f.Full() {
			return nil, f.Err()
		}
		if !whole {
			f.doubtful = slices.Clone(f.Root.asked)
		}
		merge(f.Root.node, tree, &f.report)
	}
	return f, nil
}

// Complete reports whether the section surely has all the tables that were
// meant. If not, a reference that finds none needs no message of its own.
func (f *File) Complete(section string) bool {
	if !f.Root.finished {
		f.doubtful = append(f.doubtful, f.Root.Finish()...)
	}
	return !slices.Contains(f.doubtful, section)
}

func (f *File) open(n *node) *Table {
	t := &Table{node: n, file: f}
	if n.at.Key == "" || f.schema.surveying {
		f.opened = append(f.opened, t)
	}
	return t
}

// Table returns [section], which is empty if the files have none.
func (f *File) Table(section string) *Table {
	n := f.Root.typed(section, "["+section+"] on a line of its own, with its keys below", tableKind)
	if n == nil {
		n = newTableNode(Place{File: f.Root.at.File, Table: "[" + section + "]"})
	}
	return f.open(n)
}

// Tables returns the [[section]] tables, of which there may be so many.
func (f *File) Tables(section string, most int) (tables []*Table) {
	want := "[[" + section + "]] on a line of its own, with its keys below"
	for i, item := range f.section(section, want, listKind).items {
		switch {
		case item.kind != tableKind:
			f.Root.Reject(section, "holds %s; write %s", item.kind, want)
		case i >= most:
			f.Reject(item.at, "is over the limit of %d [[%s]] tables; divide them between gateways", most, section)
		default:
			tables = append(tables, f.open(item))
			continue
		}
		f.doubtful = append(f.doubtful, section)
		break
	}
	return tables
}

// Named yields the [section.NAME] tables, whose keys are checked where they
// are inherited.
func (f *File) Named(section string) iter.Seq2[string, *Table] {
	want := "[" + section + ".NAME]"
	all := f.section(section, "a table such as "+want, tableKind)
	return func(yield func(string, *Table) bool) {
		for _, name := range all.Keys() {
			n := (&Table{node: all, file: f}).typed(name, "the keys below a header such as "+want, tableKind)
			if n == nil {
				f.doubtful = append(f.doubtful, section)
			} else if !yield(name, &Table{node: n, file: f}) {
				return
			}
		}
	}
}

// section returns an empty node for one that is absent or wrong.
func (f *File) section(name, want string, k kind) *node {
	if n := f.Root.typed(name, want, k); n != nil {
		return n
	}
	if f.Root.Has(name) {
		f.doubtful = append(f.doubtful, name)
	}
	return &node{}
}

// Finish is Err, once the tables that nothing has finished are.
func (f *File) Finish() error {
	for _, t := range append(f.opened, f.Root) {
		if !t.finished {
			t.Finish()
		}
	}
	return f.Err()
}
