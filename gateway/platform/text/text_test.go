package text

import (
	"bufio"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestUsualEncodingsNeedNoName(t *testing.T) {
	comments := strings.Repeat("# This is the gateway of the north wing, and it is to be changed with care.\n", 40)
	for _, want := range []string{
		"", "secret", "café", "pässword", "Grüße", "pa€s", `volume = "90 m³"`, comments + "90 m³\n" + comments,
		strings.Repeat("2024-03-13 13:00,612\n", 100_000) + "21 °C",
		"Zeit;Büro;Temperatur [°C]", "Horodatage;Pièce;Cœur – Humidité", "Fecha;Habitación;Año",
	} {
		for _, e := range []encoding.Encoding{
			unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
			unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		} {
			data, err := e.NewEncoder().Bytes([]byte(want))
			if got := Decode(data); err != nil || got != want {
				t.Errorf("%v: got %.40q, %v, want %.40q", e, got, err, want)
			}
		}
	}
}

func TestUTF8IsKeptBesideWindows1252(t *testing.T) {
	// Alone, ß and the quote after it would be valid UTF-8.
	if got := Decode([]byte("教室;B\xfcro,Büro\t\x84Gro\xdf\x93")); got != "教室;Büro,Büro\t„Groß“" {
		t.Errorf("got %q", got)
	}
}

func TestAReplacementCharacterIsKept(t *testing.T) {
	if got := Decode([]byte("B\ufffdro")); got != "B\ufffdro" {
		t.Errorf("got %q", got)
	}
}

func TestNamedEncodings(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8": "\ufeffü", "utf-16le": "\xfc\x00", "UTF-16BE": "\x00\xfc", "utf-16": "\xfe\xff\x00\xfc", "latin1": "\xfc",
		"windows-1250": "\xfc", "cp1252": "\xfc", "ISO_8859-15": "\xfc", "cp850": "\x81", "IBM437": "\x81", "macintosh": "\x9f",
	} {
		if e, err := ParseEncoding(name); err != nil || e.Decode([]byte(data)) != "ü" {
			t.Errorf("%s: got %q, %v", name, e.Decode([]byte(data)), err)
		}
	}
	for _, name := range []string{"", "utf-61", "shift_jis"} {
		if _, err := ParseEncoding(name); err == nil || !strings.Contains(err.Error(), "use utf-8") {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestLinesIgnoreHowTheBytesArrive(t *testing.T) {
	var lines []string
	input := iotest.OneByteReader(strings.NewReader("\ufeffa\r\n\r°\n\ufeff\xb0\r12345\r\n123456\nb"))
	scanner := Encoding{}.NewScanner(input, 5)
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
	}
	if want := []string{"a", "", "°", "°", "12345"}; !slices.Equal(lines, want) || !errors.Is(scanner.Err(), bufio.ErrTooLong) {
		t.Errorf("got %q, %v, want %q and a line that is too long", lines, scanner.Err(), want)
	}
}

func TestPrintable(t *testing.T) {
	if got := Printable("Büro\n\x1b[2J"); got != `Büro\n\x1b[2J` {
		t.Errorf("got %q", got)
	}
}
