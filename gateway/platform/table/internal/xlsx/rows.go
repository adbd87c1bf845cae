package xlsx

import (
	"fmt"
	"iter"
	"strings"

	"github.com/thedatashed/xlsxreader"
)

// Row is a row that is not empty. Its Number counts from 1.
type Row struct {
	Number int
	Cells  []Cell
}

// Cell is a cell that is not empty. Its Column counts from 0.
type Cell struct {
	Column int
	Text   string
	// IsText is not set for a number, date or truth value.
	IsText bool
}

// Rows yields a sheet's rows from the top, and then any error.
func (w *Workbook) Rows(sheet Sheet) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if err := checkTags(w.values.GetSheetFileForSheetName(sheet.Name)); err != nil {
			yield(Row{}, unreadable(err))
			return
		}
		marks := map[format]chan xlsxreader.Row{}
		for f, file := range w.marks {
			marks[f] = file.ReadRows(sheet.Name)
		}
		var row Row
		formats := map[int]format{}
		for stored := range w.values.ReadRows(sheet.Name) {
			for f, marked := range marks {
				noteFormats(formats, f, <-marked)
			}
			if err := w.fill(&row, stored, formats); err != nil {
				yield(Row{}, unreadable(fmt.Errorf("row %d: %w", row.Number, err)))
				return
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

// noteFormats updates the format of each column. The library gives no cells for
// a row with #N/A or the like in a marked one; the formats above it then stand.
func noteFormats(formats map[int]format, f format, marked xlsxreader.Row) {
	column := -1
	for _, c := range marked.Cells {
		column = columnOf(c, column)
		if c.Type == xlsxreader.TypeDateTime {
			formats[column] = f
		} else if formats[column] == f {
			formats[column] = plain
		}
	}
}

func columnOf(c xlsxreader.Cell, previous int) int {
	if c.Column == "" {
		return previous + 1
	}
	return c.ColumnIndex()
}

// fill makes row the next one.
func (w *Workbook) fill(row *Row, stored xlsxreader.Row, formats map[int]format) error {
	row.Number, row.Cells = max(stored.Index, row.Number+1), row.Cells[:0]
	if row.Number > maxRows {
		return errTooManyRows
	}
	column := -1
	for _, c := range stored.Cells {
		if columnOf(c, column) <= column {
			return fmt.Errorf("column %s is out of order", c.Column)
		}
		column = columnOf(c, column)
		cell := Cell{Column: column, Text: c.Value}
		switch c.Type {
		case xlsxreader.TypeNumerical:
			cell.Text = w.spell(c.Value, formats[column])
		case xlsxreader.TypeBoolean:
			cell.Text = map[string]string{"1": "TRUE", "true": "TRUE", "0": "FALSE", "false": "FALSE"}[c.Value]
		case xlsxreader.TypeString:
			cell.Text, cell.IsText = strings.ReplaceAll(c.Value, "_x000D_", ""), true // Excel's way to store a CR
		}
		if cell.Text != "" {
			row.Cells = append(row.Cells, cell)
		}
	}
	return stored.Error
}
