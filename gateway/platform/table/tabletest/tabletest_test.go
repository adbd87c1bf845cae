package tabletest

import (
	"slices"
	"testing"

	"github.com/thedatashed/xlsxreader"
)

func TestTheLibraryAloneReadsTheWorkbook(t *testing.T) {
	book := Workbook(Sheet{Name: "R&D", Rows: Rows("a<b||'007|612|@45364.5")})
	file, err := xlsxreader.NewReader([]byte(book.Zip()))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for row := range file.ReadRows("R&D") {
		for _, c := range row.Cells {
			got = append(got, c.Column+" "+string(c.Type)+" "+c.Value)
		}
	}
	if want := []string{"A string a<b", "C string 007", "D numerical 612", "E datetime 2024-03-13T12:00:00Z"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
