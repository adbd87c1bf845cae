package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var shop = &Schema{
	Sections: []Section{{Name: "shop", Form: Single}, {Name: "gift", Form: Listed, NameKey: "id", Blank: `size."<unit>" = {}`}},
	Read:     readShop,
}

func readShop(f *File) {
	f.Table("shop").Duration("open_for", 0)
	for _, gift := range f.Tables("gift", 5000) {
		Name(gift, "id", "unnamed")
		gift.Password()
		sizes := gift.Child("size", "a table")
		for _, unit := range sizes.Keys() {
			size := sizes.Child(unit, "a table")
			size.Float("width", 0)
			size.Finish()
		}
	}
}

func problemsOf(t *testing.T, sources ...Source) Problems {
	f, err := Parse(shop, sources...)
	if err != nil {
		t.Fatal(err)
	}
	readShop(f)
	problems, _ := errors.AsType[Problems](f.Finish())
	return problems
}

func TestAMisplacedKeyIsSentToTheTableThatAsksForIt(t *testing.T) {
	for text, want := range map[string]string{
		"[[gift]]\nid = 'a'\nopen_for = '1h'": `a.toml:3: gift "a": open_for: unknown key here; it belongs in [shop]`,
		"[shop]\nid = 'a'":                    `a.toml:2: [shop]: id: unknown key here; it belongs in [[gift]]`,
		"[shop]\nwidth = 1":                   `a.toml:2: [shop]: width: unknown key here; it belongs in a gift's size.<unit>`,
		"[[gift]]\nname = 'a'":                `a.toml:2: [[gift]]: name: unknown key; did you mean "id"?`,
		"[shop]\nopen_for = '1h'":             "",
	} {
		if got := problemsOf(t, Source{"a.toml", []byte(text)}).Error(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestManyWrongTablesAreCheap(t *testing.T) {
	folder, table := t.TempDir(), "[[gift]]\npassword_file = 'p'\n"
	for i := range 20 {
		table += fmt.Sprintf("k%d = 1\n", i)
	}
	if err := os.WriteFile(filepath.Join(folder, "p"), bytes.Repeat([]byte("p"), 60_000), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Parse(shop, Source{filepath.Join(folder, "a.toml"), bytes.Repeat([]byte(table), 5000)})
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	readShop(f)
	err = f.Finish()
	runtime.ReadMemStats(&after)
	if took := after.TotalAlloc - before.TotalAlloc; !strings.Contains(fmt.Sprint(err), "stopped after 500") || took > 20<<20 {
		t.Errorf("it took %d MiB: %.300v", took>>20, err)
	}
}

func TestDistanceCountsEditsUpToItsLimit(t *testing.T) {
	for pair, want := range map[string]int{"abc abc": 0, "abc acb": 1, "abc ab": 1, "abc xabc": 1, "abcd badc": 2, "kitten sitting": 3, "abcdef uvwxyz": 4, "a ": 1} {
		a, b, _ := strings.Cut(pair, " ")
		for limit := 1; limit <= 4; limit++ {
			if got := Distance(a, b, limit); got != min(want, limit) || Distance(b, a, limit) != got {
				t.Errorf("Distance(%q, %q, %d) = %d, want %d", a, b, limit, got, min(want, limit))
			}
		}
	}
}
