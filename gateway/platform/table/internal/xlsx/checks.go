package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	// maxRowBytes bounds the XML of a row, which the library holds whole.
	maxRowBytes = 4 << 20
	// maxRows is as many as a spreadsheet can show.
	maxRows  = 1 << 20
	maxDepth = 1000
)

var errTooManyRows = fmt.Errorf("a sheet has at most %d rows", maxRows)

// checkSizes and checkSheetSizes go by the sizes that the archive states. They
// hold for the real bytes too: archive/zip fails at the first byte beyond.
func checkSizes(parts []*zip.File) error {
	limits := map[string]uint64{indexPart: maxIndexBytes, linksPart: maxIndexBytes, stylesPart: maxIndexBytes, strings.ToLower(textsPart): MaxTextBytes}
	for _, part := range parts {
		if limit, ok := limits[strings.ToLower(part.Name)]; ok && part.UncompressedSize64 > limit {
			return fmt.Errorf("has a part, %s, that unpacks to more than the limit of %d MiB; save its sheets as CSV", part.Name, limit>>20)
		}
	}
	return nil
}

func (w *Workbook) checkSheetSizes() error {
	var total uint64
	for _, sheet := range w.Sheets {
		total += min(w.values.GetSheetFileForSheetName(sheet.Name).UncompressedSize64, MaxBytes+1)
	}
	if total > MaxBytes {
		return fmt.Errorf("has sheets that unpack to more than the limit of %d MiB; save them as CSV, or export a shorter period", MaxBytes>>20)
	}
	return nil
}

// checkTexts also looks at the count for which the library reserves memory.
func checkTexts(part *zip.File) error {
	if part == nil {
		return nil
	}
	if err := checkTags(part); err != nil {
		return err
	}
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	for tokens := xml.NewDecoder(content); ; {
		token, err := tokens.Token()
		if err != nil {
			return err
		}
		root, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		for _, a := range root.Attr {
			if count, _ := strconv.Atoi(a.Value); a.Name.Local == "count" && (count < 0 || count > MaxBytes/len(`<c t="s"><v>0</v></c>`)) {
				return errors.New("it counts more texts than it can have")
			}
		}
		return nil
	}
}

// checkTags runs through a part's tags for what the library would misread in
// silence, or crash on. It also has the archive's checksum verified.
func checkTags(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	var s tagCheck
	for tags := bufio.NewReaderSize(content, 1<<20); ; {
		tag, err := tags.ReadSlice('<')
		switch {
		case errors.Is(err, io.EOF) && s.inData:
			return errors.New("it is cut short")
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, bufio.ErrBufferFull):
			return errors.New("a cell is larger than 1 MiB")
		case err != nil:
			return err
		}
		if err := s.check(tag); err != nil {
			return err
		}
	}
}

type tagCheck struct {
	inData                bool
	depth, rows, rowBytes int
	// These are about the last cell. One without an address follows the cell before it.
	isShared, isEmpty, hasText bool
}

// check takes a tag and the text after it, without the "<".
func (s *tagCheck) check(tag []byte) error {
	head, text, _ := bytes.Cut(tag, []byte(">"))
	name, _, _ := bytes.Cut(bytes.Trim(head, "/"), []byte(" "))
	name = name[bytes.IndexByte(name, ':')+1:]
	closes := bytes.HasPrefix(head, []byte("/"))
	opens := !closes && !bytes.HasSuffix(head, []byte("/"))
	if opens {
		s.depth++
	} else if closes {
		s.depth--
	}
	if string(name) == "sheetData" {
		s.inData = opens
	}
	if s.inData {
		s.rowBytes += len(tag)
	}
	switch {
	case s.rowBytes > maxRowBytes:
		return fmt.Errorf("a row is larger than %d MiB", maxRowBytes>>20)
	case s.depth > maxDepth:
		return fmt.Errorf("its XML is nested more than %d deep", maxDepth)
	case s.rows > maxRows:
		return errTooManyRows
	case closes:
	case string(name) == "row":
		s.rows, s.rowBytes, s.isEmpty = s.rows+1, 0, false
	case string(name) == "c":
		if s.isEmpty && !bytes.Contains(head, []byte(" r=")) {
			return errors.New("it has empty cells among cells without an address")
		}
		s.isShared, s.isEmpty, s.hasText = bytes.Contains(head, []byte(`"s"`)) || bytes.Contains(head, []byte(`'s'`)), true, false
	case string(name) == "v" && s.isShared && bytes.ContainsAny(text, "-&"):
		return errors.New("a cell refers to a text that does not exist")
	case string(name) == "v":
		s.isEmpty = false
	case string(name) == "t" && s.hasText && s.inData:
		return errors.New("a cell has text in several fonts")
	case string(name) == "t":
		s.isEmpty, s.hasText = false, true
	}
	return nil
}
