package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"roomgate/gateway/platform/table/cell"
	"roomgate/gateway/platform/table/internal/xlsx"
)

// unpack writes the sheets of a workbook as CSV, once, so that each pass over
// them is as fast as over a CSV file, and takes the same path.
func unpack(packed *io.SectionReader) (*File, error) {
	book, err := xlsx.Open(packed, packed.Size())
	if err != nil {
		return nil, err
	}
	defer book.Close()
	out := new(spool)
	f := &File{close: out.close}
	for _, sheet := range book.Sheets {
		start := out.size
		width, err := writeSheet(out, book, sheet)
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("sheet %.40q: %w", sheet.Name, err)
		}
		if width > 0 {
			f.Sheets = append(f.Sheets, &Sheet{
				Name: Clean(sheet.Name), InWorkbook: true, Hidden: sheet.IsHidden(), From1904: book.From1904,
				content: io.NewSectionReader(out, start, out.size-start), width: width,
			})
		}
	}
	if len(f.Sheets) == 0 {
		return nil, errors.New("is empty; export it again")
	}
	return f, nil
}

// writeSheet puts each row on the line of its number, and returns the widest one's width.
func writeSheet(to io.Writer, book *xlsx.Workbook, sheet xlsx.Sheet) (widest int, err error) {
	out, line := csv.NewWriter(to), 1
	for row, err := range book.Rows(sheet) {
		if err != nil {
			return 0, err
		}
		if len(row.Cells) == 0 {
			continue
		}
		width := row.Cells[len(row.Cells)-1].Column + 1
		if width > MaxColumns {
			return 0, tooManyColumns(row.Number)
		}
		cells, size := make([]string, width), 0
		for _, c := range row.Cells {
			size += len(c.Text)
			if size > MaxRowBytes {
				return 0, rowTooLong(row.Number)
			}
			cells[c.Column] = cellText(c)
		}
		for ; line < row.Number; line++ {
			_ = out.Write(nil) // The next Write returns any error.
		}
		if err := out.Write(cells); err != nil {
			return 0, err
		}
		line, widest = line+1, max(widest, width)
	}
	out.Flush()
	return widest, out.Error()
}

func cellText(c xlsx.Cell) string {
	if !c.IsText {
		return c.Text
	}
	text := Clean(c.Text)
	if n, ok := cell.ParseNumber(text); ok && n.Ambiguous && !strings.HasPrefix(text, TextPrefix) {
		return TextPrefix + text
	}
	return text
}
