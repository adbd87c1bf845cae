package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// maxCellLines bounds what a quote that is never closed can swallow.
const maxCellLines = 20

// Row is the cells of one record, without their quotes and outer spaces.
type Row struct {
	Line  int
	Cells [][]byte
}

// Cell returns the cell in a column, or nil if the row has no such column.
func (r Row) Cell(column int) []byte {
	if column < 0 || column >= len(r.Cells) {
		return nil
	}
	return r.Cells[column]
}

// Filled returns the number of cells up to the last that is not empty.
func (r Row) Filled() int {
	n := len(r.Cells)
	for n > 0 && len(r.Cells[n-1]) == 0 {
		n--
	}
	return n
}

// Clone returns a row that outlives the next call of Next.
func (r Row) Clone() Row {
	cells := make([][]byte, len(r.Cells))
	for i, c := range r.Cells {
		cells[i] = bytes.Clone(c)
	}
	return Row{r.Line, cells}
}

// Scanner yields a file's rows, but for the empty ones.
//
// Unlike encoding/csv it allocates nothing per row, takes a lone CR as a line
// end, and loses only one row to a quote that is never closed.
type Scanner struct {
	// Row is valid until the next call of Next.
	Row Row

	raw       *io.SectionReader
	text      io.Reader // nil once it has ended
	separator byte
	special   [256]bool
	buffer    []byte
	unread    []byte
	line      int
	err       error
}

// Scan starts at the top of the file.
func (f *File) Scan(separator byte) *Scanner {
	raw := io.NewSectionReader(f.content, 0, f.size)
	s := &Scanner{raw: raw, text: f.decode(raw), separator: separator, line: 1}
	s.special[separator], s.special['\r'], s.special['\n'], s.special['"'] = true, true, true, true
	// Decoding UTF-16 makes a text at most half as long again.
	s.buffer = make([]byte, min(4*MaxRowBytes, 2*f.size+4))
	return s
}

// Err returns what ended the scan, if not the end of the file.
func (s *Scanner) Err() error { return s.err }

// Progress returns the share of the file that was read, from 0 to 1.
func (s *Scanner) Progress() float64 {
	offset, _ := s.raw.Seek(0, io.SeekCurrent) // Asking cannot fail.
	return float64(offset) / float64(s.raw.Size())
}

// Next moves to the next row and reports whether there is one.
func (s *Scanner) Next() bool {
	for s.fill(); s.err == nil && len(s.unread) > 0; s.fill() {
		if s.err = s.split(); s.err == nil && s.Row.Filled() > 0 {
			return true
		}
	}
	return false
}

// fill sees to it that any row within the limit lies whole in unread.
func (s *Scanner) fill() {
	if s.text == nil || len(s.unread) > MaxRowBytes+len("\ufeff\r\n") {
		return
	}
	kept := copy(s.buffer, s.unread)
	n, err := io.ReadFull(s.text, s.buffer[kept:])
	s.unread = s.buffer[:kept+n]
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		s.text = nil
	} else if err != nil {
		s.text, s.err = nil, err
	}
}

func (s *Scanner) split() error {
	// Files that were joined with cat have a byte-order mark further down too.
	text := cutPrefix(s.unread, "\ufeff")
	line, cells, at := s.line, s.Row.Cells[:0], 0
	for len(cells) <= MaxColumns {
		start := at
		for at < len(text) && !s.special[text[at]] {
			at++
		}
		cell := text[start:at]
		if at < len(text) && text[at] == '"' {
			var length int
			cell, length = s.cellWithQuote(text[start:])
			at = start + length
		}
		if cells = append(cells, trim(cell)); at == len(text) || text[at] != s.separator {
			break
		}
		at++
	}
	switch {
	case at > MaxRowBytes:
		return rowTooLong(line)
	case len(cells) > MaxColumns:
		return fmt.Errorf("line %d has more than the limit of %d columns; export fewer points to a file", line, MaxColumns)
	}
	s.Row, s.unread = Row{line, cells}, cutPrefix(cutPrefix(text[at:], "\r"), "\n")
	s.line++
	return nil
}

func rowTooLong(line int) error {
	return fmt.Errorf("line %d is longer than the limit of %d KiB; is this a CSV file?", line, MaxRowBytes>>10)
}

func cutPrefix(text []byte, prefix string) []byte {
	if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
		return text[len(prefix):]
	}
	return text
}

func (s *Scanner) endsCell(c byte) bool { return s.special[c] && c != '"' }

// cellWithQuote returns the first cell of text, and how many bytes it takes up.
func (s *Scanner) cellWithQuote(text []byte) (cell []byte, length int) {
	start := skipSpaces(text, 0)
	if start < len(text) && text[start] == '"' {
		if cell, length, ok := s.quoted(text[start+1:]); ok {
			return cell, start + 1 + length
		}
	}
	for i, c := range text {
		if s.endsCell(c) {
			return text[:i], i
		}
	}
	return text, len(text)
}

// quoted reads on from an opening quote, unless that is not closed properly.
func (s *Scanner) quoted(text []byte) (cell []byte, length int, ok bool) {
	lines, doubled := 0, false
	for i := 0; i < min(len(text), MaxRowBytes) && lines < maxCellLines; i++ {
		switch c := text[i]; {
		case c == '\n' || c == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n")):
			lines++
		case c != '"':
		case i+1 < len(text) && text[i+1] == '"':
			doubled = true
			i++
		default:
			if length = skipSpaces(text, i+1); length < len(text) && !s.endsCell(text[length]) {
				return nil, 0, false
			}
			s.line += lines
			if doubled {
				return bytes.ReplaceAll(text[:i], []byte(`""`), []byte(`"`)), length, true
			}
			return text[:i], length, true
		}
	}
	return nil, 0, false
}

func skipSpaces(text []byte, i int) int {
	for i < len(text) && text[i] == ' ' {
		i++
	}
	return i
}

// trim drops spaces and control characters.
func trim(cell []byte) []byte {
	for len(cell) > 0 && cell[0] <= ' ' {
		cell = cell[1:]
	}
	for len(cell) > 0 && cell[len(cell)-1] <= ' ' {
		cell = cell[:len(cell)-1]
	}
	return cell
}
