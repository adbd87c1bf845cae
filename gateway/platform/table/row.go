package table

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Text returns a cell as a person sees it: single plain spaces, plain digits
// and nothing invisible. What is not UTF-8 is taken as Windows-1252, cell by
// cell, since the first accent may come anywhere in a file.
func Text(cell []byte) string {
	text := string(cell)
	if !utf8.Valid(cell) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // Every byte decodes.
	}
	return strings.Join(strings.Fields(strings.Map(plain, text)), " ")
}

func plain(r rune) rune {
	switch {
	case ' ' <= r && r <= '~':
		return r
	case '！' <= r && r <= '～': // full width
		return r - '！' + '!'
	case r == '−' || r == '–':
		return '-'
	case r == '’':
		return '\''
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsControl(r) || unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

// Texts returns the Text of each cell.
func (r Row) Texts() []string {
	texts := make([]string, len(r.Cells))
	for i, c := range r.Cells {
		texts[i] = Text(c)
	}
	return texts
}
