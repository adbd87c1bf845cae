package text

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// Encoding is how bytes stand for text. The zero value is that of Decode.
type Encoding struct{ named encoding.Encoding }

// ParseEncoding takes a name such as utf-16le, windows-1250 or iso-8859-15. It
// does without x/text's indexes of names, which link the East Asian tables.
func ParseEncoding(name string) (Encoding, error) {
	known := map[string]encoding.Encoding{
		"utf8": unicode.UTF8BOM, "utf16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "utf16be": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"latin1": charmap.ISO8859_1,
	}
	key := strings.NewReplacer(" ", "", "-", "", "_", "", "windows code page", "cp", "ibm code page", "cp", "windows", "cp", "ibm", "cp")
	for _, e := range charmap.All {
		known[key.Replace(strings.ToLower(fmt.Sprint(e)))] = e
	}
	if e, ok := known[key.Replace(strings.ToLower(name))]; ok {
		return Encoding{e}, nil
	}
	return Encoding{}, errors.New("unknown encoding; use utf-8, utf-16le, utf-16be, or one with a byte a character, " +
		"such as windows-1250, iso-8859-15, cp850, koi8-r or macintosh; save any other file as UTF-8")
}
