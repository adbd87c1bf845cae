package textline

import (
	"bytes"
	"fmt"
)

// MaxLength is the longest line, in bytes.
const MaxLength = 4096

// ErrTooLong stands in for a line that was dropped.
var ErrTooLong = fmt.Errorf("a line is longer than %d bytes; check baud, and that the board ends each line", MaxLength)

// Line is one line, without its end and the blanks around it.
type Line struct {
	Text string
	// Partial means that its start may be missing: "50" can be the end of "1250".
	Partial bool
	Err     error
}

// Splitter cuts input into lines that end in CR, LF or both. The zero value is
// ready, and takes the first line as partial.
type Splitter struct {
	pending  []byte
	sawEnd   bool
	dropping bool // the rest of a line that was too long
}

// Split returns the lines that data completes, except empty ones.
func (s *Splitter) Split(data []byte) []Line {
	var lines []Line
	for _, b := range data {
		switch {
		case b == '\r' || b == '\n':
			if text := bytes.Trim(s.pending, " "); len(text) > 0 {
				lines = append(lines, Line{Text: string(text), Partial: !s.sawEnd})
			}
			s.pending, s.sawEnd, s.dropping = s.pending[:0], true, false
		case s.dropping:
		case len(s.pending) == MaxLength:
			lines = append(lines, Line{Err: ErrTooLong})
			s.pending, s.dropping = s.pending[:0], true
		default:
			s.pending = append(s.pending, b)
		}
	}
	return lines
}
