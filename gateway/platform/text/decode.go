// Package text turns bytes into text, and text into something safe to show.
//
// It is the one place that knows encodings. Unasked, it reads UTF-8,
// Windows-1252 and any mix of the two, and UTF-16 with a byte-order mark. Any
// other encoding must be named; those of East Asia are left out for their size.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Decode returns the text of data, without a byte-order mark.
func Decode(data []byte) string { return Encoding{}.Decode(data) }

// Decode returns the text of data. What is not valid in e becomes U+FFFD.
func (e Encoding) Decode(data []byte) string {
	decoded, _, _ := transform.Bytes(e.decoder(), data) // Decoders replace, and never refuse.
	return string(toUTF8(decoded))
}

// ErrLongLine ends a scan at a line that is longer than its limit.
var ErrLongLine = errors.New("the line is too long")

// NewScanner scans r's lines, which end in CR, LF or both. It drops a
// byte-order mark from each, as files are joined with cat.
func (e Encoding) NewScanner(r io.Reader, maxBytes int) *bufio.Scanner {
	lines := bufio.NewScanner(transform.NewReader(r, e.decoder()))
	lines.Buffer(nil, maxBytes+len("\r\n"))
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := cutLine(data, atEOF, maxBytes)
		return advance, bytes.TrimPrefix(toUTF8(line), []byte("\ufeff")), err
	})
	return lines
}

func (e Encoding) decoder() transform.Transformer {
	if e.named != nil {
		return e.named.NewDecoder()
	}
	return unicode.BOMOverride(transform.Nop)
}

// toUTF8 guesses nothing from a sample: a lone ° may come anywhere in a file,
// and statistical detectors take a short Windows-1252 text for Japanese.
func toUTF8(data []byte) []byte {
	if utf8.Valid(data) { // Passing these through runes.If too slows a replay by half.
		return data
	}
	notUTF8 := runes.Predicate(func(r rune) bool { return r == utf8.RuneError })
	decoded, _, _ := transform.Bytes(runes.If(notUTF8, charmap.Windows1252.NewDecoder(), nil), data)
	return decoded
}

// cutLine is bufio.ScanLines with a lone CR as a line end too.
func cutLine(data []byte, atEOF bool, maxBytes int) (advance int, line []byte, err error) {
	line, _, _ = bytes.Cut(data, []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte("\r"))
	end := len(line)
	switch rest := data[end:]; {
	case end > maxBytes:
		return 0, nil, ErrLongLine
	case len(data) == 0, !atEOF && (len(rest) == 0 || string(rest) == "\r"):
		return 0, nil, nil
	case bytes.HasPrefix(rest, []byte("\r\n")):
		return end + 2, line, nil
	}
	return min(end+1, len(data)), line, nil
}
