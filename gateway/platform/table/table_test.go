package table

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roomgate/gateway/platform/text"
)

func scan(t *testing.T, content string, visit func(Row)) error {
	t.Helper()
	file, err := Copy(strings.NewReader(content), text.Encoding{})
	if err != nil {
		return err
	}
	defer file.Close()
	for row, err := range file.Sheets[0].Rows(',') {
		if err != nil {
			return err
		}
		visit(row)
	}
	return nil
}

func TestRows(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\r\n\r\nc,\rd":       `1["a" "b"] 3["c" ""] 4["d"] `,
		` "a,""b""" , c ` + "\n": `1["a,\"b\"" "c"] `,
		"\"a\r\nb\",c\nd":        `1["a b" "c"] 3["d"] `,
		"a,\"b\nc,\"d\"\n":       `1["a" "\"b"] 2["c" "d"] `,
		`"A" wing,"1,5",5" duct`: `1["\"A\" wing" "1,5" "5\" duct"] `,
		"a,\"b" + strings.Repeat("\n", maxRowLines) + "c\",d": `1["a" "\"b"] 21["c\"" "d"] `,
		"a\u00a0 b\u200b,\x00６１２\n\ufeff\"c\"":                `1["a b" "612"] 2["c"] `,
		"5\" duct,b\n\"\",\"\"\n":                             `1["5\" duct" "b"] `,
		`"a,""1,5"",c"` + "\n" + `"d,e";;` + "\n" + `"f,g",`:  `1["a" "1,5" "c"] 2["d" "e"] 3["f,g" ""] `,
	} {
		got := ""
		if err := scan(t, content, func(r Row) { got += fmt.Sprintf("%d%q ", r.Line, r.Cells) }); err != nil || got != want {
			t.Errorf("%q: got %s, %v, want %s", content, got, err, want)
		}
	}
}

func TestEscape(t *testing.T) {
	for name, escaped := range map[string]bool{"007": true, "-A1": true, "=1+1": true, "@x": true, "Mar-24": true, "WAHR": true, "lab-1": false, "": false} {
		if got := Escape(name); (got != name) != escaped || Unescape(got) != name {
			t.Errorf("Escape(%q) = %q", name, got)
		}
	}
}

func TestALongPipeKeepsEveryRow(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	filler := strings.Repeat("x", 1001)
	var content strings.Builder
	rows := 0
	for content.Len() < spoolBytesInMemory+MaxRowBytes {
		rows++
		fmt.Fprintf(&content, "\"%s\",%d\r\n", filler, rows)
	}
	seen := 0
	err := scan(t, content.String(), func(r Row) {
		seen++
		if r.Line != seen || r.Cell(0) != filler || r.Cell(1) != fmt.Sprint(seen) {
			t.Fatalf("row %d came as line %d, ending in %q", seen, r.Line, r.Cell(1))
		}
	})
	if left, _ := os.ReadDir(os.TempDir()); err != nil || seen != rows || len(left) > 0 {
		t.Errorf("saw %d of %d rows, %v; left %v behind", seen, rows, err, left)
	}
}

func TestLimits(t *testing.T) {
	for length, refused := range map[int]bool{MaxRowBytes: false, MaxRowBytes + 1: true, 2 * spoolBytesInMemory: true} {
		if err := scan(t, strings.Repeat("x", length)+"\n", func(Row) {}); (err != nil) != refused {
			t.Errorf("a row of %d bytes: %v", length, err)
		}
	}
	path := filepath.Join(t.TempDir(), "sparse.csv")
	if os.WriteFile(path, nil, 0o600) != nil || os.Truncate(path, MaxFileBytes+1) != nil {
		t.Skip("the file system has no sparse files of that size")
	}
	if _, err := Open(path, text.Encoding{}); err == nil || !strings.Contains(err.Error(), "limit of 8 GiB") {
		t.Errorf("a file past the limit: %v", err)
	}
}
