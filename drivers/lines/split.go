package lines

import (
	"bytes"
	"fmt"
)

// maxLength is the longest line, in bytes.
const maxLength = 4096

// errTooLong stands in for a line that was dropped.
var errTooLong = fmt.Errorf("a line is longer than %d bytes; check baud, and that the board ends each line", maxLength)

// line is one line, without its end and the blanks around it.
type line struct {
	Text string
	// Partial means that its start may be missing: "50" can be the end of "1250".
	Partial bool
	Err     error
}

// splitter cuts input into lines that end in CR, LF or both. The zero value is
// ready, and takes the first line as partial.
type splitter struct {
	pending  []byte
	sawEnd   bool
	dropping bool // the rest of a line that was too long
}

// Split returns the lines that data completes, except empty ones.
func (s *splitter) Split(data []byte) []line {
	var lines []line
	for _, b := range data {
		switch {
		case b == '\r' || b == '\n':
			if text := bytes.Trim(s.pending, " "); len(text) > 0 {
				lines = append(lines, line{Text: string(text), Partial: !s.sawEnd})
			}
			s.pending, s.sawEnd, s.dropping = s.pending[:0], true, false
		case s.dropping:
		case len(s.pending) == maxLength:
			lines = append(lines, line{Err: errTooLong})
			s.pending, s.dropping = s.pending[:0], true
		default:
			s.pending = append(s.pending, b)
		}
	}
	return lines
}
