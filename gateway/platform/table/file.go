// Package table turns a text file into rows of cells.
//
// It takes UTF-8, UTF-16 and Windows-1252 with any line ends, and holds only
// a megabyte of a file at a time. It does not know what a cell means.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// The limits on input.
const (
	MaxFileBytes = 8 << 30
	MaxPipeBytes = 1 << 30
	MaxRowBytes  = 256 << 10
	MaxColumns   = 2000
)

const (
	headBytes         = 4096    // enough to tell text from anything else
	pipeBytesInMemory = 4 << 20 // more than this goes to a temporary file
)

// File is a text that can be scanned any number of times.
type File struct {
	content io.ReaderAt
	size    int64
	open    *os.File // nil for a text in memory
	utf16   bool
	order   unicode.Endianness
}

// Open opens the file at path, which may be a pipe.
func Open(path string) (*File, error) {
	open, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err // The caller names the path.
	}
	info, err := open.Stat()
	if err == nil && info.Mode().IsRegular() {
		return inspect(&File{content: open, size: info.Size(), open: open})
	}
	defer open.Close()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("is a folder; name the files in it")
	}
	return Copy(open)
}

// Copy keeps all that pipe delivers, so that it can be scanned again.
func Copy(pipe io.Reader) (*File, error) {
	start, err := io.ReadAll(io.LimitReader(pipe, pipeBytesInMemory))
	if err != nil {
		return nil, err
	}
	f, err := inspect(&File{content: bytes.NewReader(start), size: int64(len(start))})
	if err != nil || len(start) < pipeBytesInMemory {
		return f, err
	}
	if !bytes.ContainsAny(start, "\r\n") {
		return nil, rowTooLong(1)
	}
	if err := f.spool(io.MultiReader(bytes.NewReader(start), pipe)); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) spool(pipe io.Reader) (err error) {
	if f.open, err = os.CreateTemp("", "roomgate-"); err == nil {
		_ = os.Remove(f.open.Name()) // It lives until closed, and a crash leaves nothing.
		f.content = f.open
		f.size, err = io.Copy(f.open, io.LimitReader(pipe, MaxPipeBytes+1))
	}
	if err != nil {
		return fmt.Errorf("keeping a copy of the pipe: %w; pass a file, or set TMPDIR to a folder with room", err)
	}
	if f.size > MaxPipeBytes {
		return fmt.Errorf("a pipe may deliver at most %d GiB; pass a file", MaxPipeBytes>>30)
	}
	return nil
}

// Close releases the file.
func (f *File) Close() {
	if f.open != nil {
		_ = f.open.Close() // Nothing in it needs to last.
	}
}

func inspect(f *File) (*File, error) {
	head := make([]byte, min(f.size, headBytes))
	_, err := io.ReadFull(io.NewSectionReader(f.content, 0, f.size), head)
	if err == nil {
		err = f.recognise(head)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

var otherFormats = []struct{ magic, problem string }{
	{"PK\x03\x04", "is a spreadsheet (.xlsx, .ods) or a zip archive; save the sheet as CSV, or unpack it"},
	{"\xd0\xcf\x11\xe0", "is an Excel workbook (.xls); save the sheet as CSV"},
	{"\x1f\x8b", "is compressed with gzip; unpack it, or pipe it in with zcat FILE | roomgate ... -"},
	{"%PDF", "is a PDF; export the trend as CSV"},
	{"\xff\xfe\x00\x00", "is UTF-32; save it as UTF-8"},
	{"<?xml", "is XML; export the trend as CSV"},
	{"<!DOCTYPE", "is a web page; export the trend as CSV"},
	{"<html", "is a web page; export the trend as CSV"},
	{`{"`, "is JSON; export the trend as CSV"},
	{`[{`, "is JSON; export the trend as CSV"},
}

// recognise finds the encoding, or says what the file is if it is no table.
func (f *File) recognise(head []byte) error {
	if f.size > MaxFileBytes {
		return fmt.Errorf("is larger than the limit of %d GiB; export a shorter period", MaxFileBytes>>30)
	}
	text := string(head)
	for _, format := range otherFormats {
		if strings.HasPrefix(text, format.magic) {
			return errors.New(format.problem)
		}
	}
	if f.utf16, f.order = detectUTF16(head); f.utf16 {
		decoded, _ := io.ReadAll(f.decode(bytes.NewReader(head))) // Bad pairs are replaced, not refused.
		text = string(decoded)
	}
	if isBinary(text) {
		return errors.New("is binary, not text; export the trend as CSV")
	}
	if f.size <= headBytes && strings.Trim(text, " \t\r\n\ufeff") == "" {
		return errors.New("is empty; export it again")
	}
	return nil
}

// detectUTF16 goes by the byte-order mark, or else by the zero half that
// digits and Latin letters have.
func detectUTF16(head []byte) (bool, unicode.Endianness) {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(half int) bool { return zeros[half] > len(head)/3 && zeros[1-half] <= len(head)/20 }
	if bytes.HasPrefix(head, []byte("\xfe\xff")) || mostly(0) {
		return true, unicode.BigEndian
	}
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || mostly(1), unicode.LittleEndian
}

// isBinary allows a few control characters: some tools pad names with them.
func isBinary(text string) bool {
	controls := 0
	for _, c := range []byte(text) {
		if c < ' ' && c != '\t' && c != '\r' && c != '\n' {
			controls++
		}
	}
	return controls > 2+len(text)/20
}

func (f *File) decode(raw io.Reader) io.Reader {
	if !f.utf16 {
		return raw
	}
	return unicode.UTF16(f.order, unicode.UseBOM).NewDecoder().Reader(raw)
}
