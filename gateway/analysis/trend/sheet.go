package trend

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/platform/table"
	"roomgate/gateway/platform/table/cell"
	"roomgate/gateway/platform/text"
)

const noColumn = -1

// sheet is one open file whose header was found. It is what files of readings
// and timetables have in common: columns, rows, stamps and numbers.
type sheet struct {
	header
	file     *table.File
	options  Options
	report   *FileReport
	usedMaps map[Mapping]bool

	stampColumns []*stampColumn
	// numberColumns show the decimal mark, which is 0 until it is needed.
	numberColumns []int
	decimalMark   cell.Mark
	// lastNeeded is the rightmost column that a row must reach.
	lastNeeded int

	lastBadLine int
	// footer is the lines of text since the last row of data. They are bad
	// rows if more data follows.
	footer Lines
}

type column struct {
	index int
	name  string
	// legend is the point's name, if the lines above the table give one.
	legend string
	// unit is from a row of units.
	unit drivers.Unit
	// role is empty until the column is taken for one.
	role label.Role
}

func (c column) aliases() []string {
	return []string{c.name, c.legend, strings.TrimPrefix(c.legend, "history:"), c.legend[strings.LastIndexByte(c.legend, '/')+1:]}
}

// title is what the report calls the column.
func (c column) title() string { return cmp.Or(c.legend, c.name, c.number()) }

// openSheet opens a table that has a column in one of the given roles.
func openSheet(path string, o Options, timeRoles ...label.Role) (*sheet, error) {
	file, err := openFile(path, o)
	if err != nil {
		return nil, err
	}
	h, err := findHeader(file, func(name string) bool {
		return slices.ContainsFunc(timeRoles, func(r label.Role) bool {
			return r.Rank(name) >= 0 || slices.ContainsFunc(o.Maps, func(m Mapping) bool {
				return strings.TrimPrefix(string(m.Quantity), timetablePrefix) == string(r) && m.names(name)
			})
		})
	})
	if err != nil {
		file.Close()
		if o.Encoding != (text.Encoding{}) {
			err = fmt.Errorf("%w; check --encoding too", err)
		}
		return nil, err
	}
	report := &FileReport{Path: displayName(path), HeaderLine: h.line}
	return &sheet{header: h, file: file, options: o, report: report, usedMaps: map[Mapping]bool{}}, nil
}

func openFile(path string, o Options) (*table.File, error) {
	switch {
	case path != "-":
		return table.Open(path, o.Encoding)
	case o.Stdin != nil:
		return table.Copy(o.Stdin, o.Encoding)
	}
	return table.Copy(os.Stdin, o.Encoding)
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// take gives a column its role.
func (s *sheet) take(index int, role label.Role) int {
	if index != noColumn && s.columns[index].role == "" {
		s.columns[index].role = role
		s.lastNeeded = max(s.lastNeeded, index)
		s.report.Taken = append(s.report.Taken, Taken{Name: s.columns[index].title(), As: string(role)})
	}
	return index
}

// named returns the free columns whose names give them the role, the surest first.
func (s *sheet) named(role label.Role) []int {
	var found []int
	for i, c := range s.columns {
		if c.role == "" && role.Rank(c.name) >= 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return role.Rank(s.columns[a].name) - role.Rank(s.columns[b].name) })
	return found
}

func first(columns []int) int {
	if len(columns) == 0 {
		return noColumn
	}
	return columns[0]
}

// lookAhead yields the rows in a pass of its own, to settle what one cell
// leaves open. An error only ends it: the main pass will meet that too.
func (s *sheet) lookAhead() iter.Seq[table.Row] {
	return func(yield func(table.Row) bool) {
		for row, err := range s.file.Rows(s.separator) {
			if err != nil || row.Line > s.lastLine && !yield(row) {
				return
			}
		}
	}
}

// readRows is the main pass. It calls read for each row of data.
func (s *sheet) readRows(read func(table.Row) error) error {
	for row, err := range s.file.Rows(s.separator) {
		if err != nil {
			return err
		}
		if row.Line <= s.lastLine {
			continue
		}
		isData, err := s.classify(row)
		if isData {
			err = read(row)
		}
		if err != nil {
			return err
		}
	}
	s.report.Skipped.merge(s.footer)
	slices.SortFunc(s.report.Bad.First, func(a, b Line) int { return a.Number - b.Number })
	slices.SortFunc(s.report.Skipped.First, func(a, b Line) int { return a.Number - b.Number })
	return nil
}

// bad counts a row once, however many of its cells are wrong.
func (s *sheet) bad(row table.Row, format string, args ...any) {
	if row.Line == s.lastBadLine {
		return
	}
	s.lastBadLine = row.Line
	s.report.Bad.add(row.Line, func() string { return fmt.Sprintf(format, args...) })
}

// hasName counts the row as bad unless the column holds a name.
func (s *sheet) hasName(row table.Row, column int) bool {
	if name := row.Cell(column); len(name) > maxNameBytes || table.Unescape(name) == "" {
		s.bad(row, "column %s needs a name of 1 to %d bytes", quote(s.columns[column].title()), maxNameBytes)
		return false
	}
	return true
}
