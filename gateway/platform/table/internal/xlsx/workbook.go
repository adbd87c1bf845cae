// Package xlsx reads the cells of a workbook's sheets, a row at a time.
//
// The parsing is xlsxreader's, the one library that is small and streams. This
// package adds what that lacks: limits, hidden sheets, exact dates, percentages,
// and a refusal of the sheets that it would misread. Formulas are not computed;
// a cell has the value that its writer stored.
package xlsx

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/thedatashed/xlsxreader"
)

// The limits. Sizes are those of the XML, unpacked.
const (
	// MaxBytes is for all sheets together, and MaxTextBytes for their texts, which are held in memory.
	MaxBytes     = 512 << 20
	MaxTextBytes = 64 << 20
	MaxSheets    = 1000
	// maxIndexBytes is for the list of sheets, and for the styles.
	maxIndexBytes = 16 << 20
)

const (
	indexPart  = "xl/workbook.xml"
	linksPart  = "xl/_rels/workbook.xml.rels"
	stylesPart = "xl/styles.xml"
	textsPart  = "xl/sharedStrings.xml"
)

// Workbook is an open workbook.
type Workbook struct {
	Sheets []Sheet
	// From1904 is set if its dates count from 1904, as on old Macs.
	From1904 bool

	values *xlsxreader.XlsxFileCloser
	marks  map[format]*xlsxreader.XlsxFileCloser
}

// Sheet is one tab of a workbook.
type Sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
}

// IsHidden reports whether a spreadsheet does not show it.
func (s Sheet) IsHidden() bool { return s.State != "" && s.State != "visible" }

// Open opens a zip archive, and says what it is if it is no workbook.
func Open(content io.ReaderAt, size int64) (*Workbook, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return nil, errors.New("is a workbook or zip archive that is cut short or damaged; copy or export it again")
	}
	parts := archive.File
	switch {
	case find(parts, "content.xml") != nil:
		return nil, errors.New("is an OpenDocument spreadsheet (.ods); save it as .xlsx or CSV")
	case find(parts, "xl/workbook.bin") != nil:
		return nil, errors.New("is a binary Excel workbook (.xlsb); save it as .xlsx or CSV")
	case find(parts, indexPart) == nil:
		return nil, errors.New("is a zip archive, but no .xlsx workbook; unpack it and name the files in it, or save it as .xlsx or CSV")
	}
	if err := checkSizes(parts); err != nil {
		return nil, err
	}
	w := &Workbook{marks: map[format]*xlsxreader.XlsxFileCloser{}}
	if err := w.open(parts); err != nil {
		return nil, unreadable(err)
	}
	if len(w.Sheets) > MaxSheets {
		return nil, fmt.Errorf("has more than the limit of %d sheets; export fewer to a workbook", MaxSheets)
	}
	return w, w.checkSheetSizes()
}

func (w *Workbook) open(parts []*zip.File) (err error) {
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []Sheet `xml:"sheets>sheet"`
	}
	var styles styleSheet
	if err := cmp.Or(decode(find(parts, indexPart), &index), decode(find(parts, stylesPart), &styles), checkTexts(find(parts, textsPart))); err != nil {
		return err
	}
	w.Sheets, w.From1904 = index.Sheets, index.Properties.From1904
	formats := styles.formats()
	w.values, err = openMarking(parts, nil, plain)
	for _, f := range []format{date, percent} {
		if err == nil && slices.Contains(formats, f) {
			w.marks[f], err = openMarking(parts, formats, f)
		}
	}
	return err
}

// Close ends the library's goroutines.
func (w *Workbook) Close() {
	_ = w.values.Close() // It has no file to close.
	for _, marks := range w.marks {
		_ = marks.Close()
	}
}

func unreadable(cause error) error {
	return fmt.Errorf("is a workbook that cannot be read (%.120q); open it in a spreadsheet, and save it as .xlsx or CSV", cause.Error())
}

func find(parts []*zip.File, name string) *zip.File {
	if i := slices.IndexFunc(parts, func(p *zip.File) bool { return strings.EqualFold(p.Name, name) }); i >= 0 {
		return parts[i]
	}
	return nil
}

// decode leaves into as it is if the part is absent.
func decode(part *zip.File, into any) error {
	if part == nil {
		return nil
	}
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return xml.NewDecoder(content).Decode(into)
}
