package trend

import (
	"fmt"
	"slices"
	"strings"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/platform/table"
)

// classify tells data from footers, totals, repeated headers and rows of the
// wrong length, and accounts for those.
func (s *sheet) classify(row table.Row) (isData bool, err error) {
	if !startsWithDigit(row.Cell(s.stampColumns[0].date)) {
		isText, err := s.classifyText(row)
		if isText {
			return false, err
		}
	}
	if s.footer.Count > 0 {
		for i, line := range s.footer.First {
			s.footer.First[i].Text = "no time or value in " + line.Text
		}
		s.report.Rows += s.footer.Count
		s.report.Bad.merge(s.footer)
		s.footer = Lines{}
	}
	s.report.Rows++
	switch width := len(s.columns); {
	case len(row.Filled()) > width, s.endsEmpty && len(row.Filled()) == width && len(row.Cells) > width:
		s.bad(row, "has %d cells where the header has %d; is there a %q inside a value?", len(row.Cells), width, string(s.separator))
	case len(row.Cells) <= s.lastNeeded:
		s.bad(row, "has only %d of the header's %d cells", len(row.Cells), width)
	default:
		return true, nil
	}
	return false, nil
}

// classifyText looks at a row whose stamp does not begin with a digit.
func (s *sheet) classifyText(row table.Row) (isText bool, err error) {
	if _, ok := s.stampColumns[0].parse(row); ok {
		return false, nil
	}
	texts := row.Filled()
	quoted := func() string { return quote(strings.Join(texts, string(s.separator))) }
	switch {
	case s.repeatsHeader(texts) && (s.footer.Count == 0 || !s.hasLegend()):
		s.report.Skipped.merge(s.footer)
		s.footer = Lines{}
		s.report.Skipped.add(row.Line, quoted)
	case s.repeatsHeader(texts) || len(texts) > 1 && s.isHeader(row) && !slices.ContainsFunc(texts, startsWithDigit):
		// Read under the first header, its values would get the wrong names.
		return true, fmt.Errorf("line %d begins a second table; put each table in a file of its own, and pass them all", row.Line)
	case isComment(row) || label.IsSummary(texts[0]) || label.IsSummary(row.Cell(s.stampColumns[0].date)):
		s.report.Skipped.add(row.Line, quoted)
	case s.hasNumber(row) || len(texts) > max(2, s.lastNeeded):
		return false, nil
	default:
		s.footer.add(row.Line, quoted)
	}
	return true, nil
}

func (s *sheet) repeatsHeader(texts []string) bool {
	return slices.EqualFunc(texts, s.texts, strings.EqualFold)
}

func (s *sheet) hasLegend() bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.legend != "" })
}

func (s *sheet) hasNumber(row table.Row) bool {
	return slices.ContainsFunc(s.numberColumns, func(i int) bool { return isNumber(row.Cell(i)) })
}

// isComment takes "# remark", but not a spreadsheet's "#####" or "#REF!".
func isComment(row table.Row) bool { return strings.HasPrefix(row.Cells[0], "# ") }

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }
