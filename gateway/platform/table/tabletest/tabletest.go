// Package tabletest builds small workbooks for tests, from the XML of their rows.
package tabletest

import (
	"archive/zip"
	"fmt"
	"html"
	"io"
	"maps"
	"strconv"
	"strings"
)

// styles has, from 1: a stamp, a time of day, a percentage, and a number whose
// format has the letters of a date.
const styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-F400]h:mm\ AM/PM"/><numFmt numFmtId="165" formatCode="0 ppm"/></numFmts>` +
	`<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="164"/><xf numFmtId="9"/><xf numFmtId="165"/></cellXfs></styleSheet>`

// Sheet is a sheet, with the XML of its rows.
type Sheet struct {
	Name, Rows string
	Hidden     bool
}

// Parts are the files in an archive, by name.
type Parts map[string]string

// Workbook returns the parts of a workbook, for a test to change and then Zip.
func Workbook(sheets ...Sheet) Parts {
	parts := Parts{"xl/styles.xml": styles}
	var index, links strings.Builder
	for i, sheet := range sheets {
		state := map[bool]string{false: "visible", true: "hidden"}[sheet.Hidden]
		fmt.Fprintf(&index, `<sheet name="%s" state="%s" r:id="r%d"/>`, html.EscapeString(sheet.Name), state, i)
		fmt.Fprintf(&links, `<Relationship Id="r%d" Target="sheet%[1]d.xml"/>`, i)
		parts[fmt.Sprintf("xl/sheet%d.xml", i)] = "<worksheet><sheetData>" + sheet.Rows + "</sheetData></worksheet>"
	}
	parts["xl/workbook.xml"] = `<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><workbookPr/><sheets>` +
		index.String() + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links.String() + "</Relationships>"
	return parts
}

// With returns the parts after replacing a text in one of them.
func (p Parts) With(name, old, replacement string) Parts {
	p = maps.Clone(p)
	p[name] = strings.Replace(p[name], old, replacement, 1)
	return p
}

// Zip returns the archive.
func (p Parts) Zip() string {
	var packed strings.Builder
	out := zip.NewWriter(&packed)
	for name, content := range p {
		part, _ := out.Create(name) // Writing to memory cannot fail.
		_, _ = io.WriteString(part, content)
	}
	_ = out.Close()
	return packed.String()
}

// Rows returns the XML for lines of cells between bars. A cell is a number if
// it can be, a stamp if "@" precedes that, and else a text, without any leading "'".
func Rows(lines ...string) string {
	var out strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&out, `<row r="%d">`, i+1)
		for column, text := range strings.Split(line, "|") {
			address := fmt.Sprintf("%c%d", 'A'+column, i+1)
			switch _, err := strconv.ParseFloat(text, 64); {
			case text == "":
			case err == nil:
				fmt.Fprintf(&out, `<c r="%s"><v>%s</v></c>`, address, text)
			case text[0] == '@':
				fmt.Fprintf(&out, `<c r="%s" s="1"><v>%s</v></c>`, address, text[1:])
			default:
				fmt.Fprintf(&out, `<c r="%s" t="inlineStr"><is><t>%s</t></is></c>`, address, html.EscapeString(strings.TrimPrefix(text, "'")))
			}
		}
		out.WriteString("</row>")
	}
	return out.String()
}
