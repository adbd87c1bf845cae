// Package table turns a CSV file into rows of cells.
//
// It holds only a few rows of a file at a time, and a quote that is never
// closed spoils only its own row. It does not know what a cell means, nor
// which separator a file has.
package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"roomgate/gateway/platform/text"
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

// File is a text that can be read any number of times.
type File struct {
	content  io.ReaderAt
	size     int64
	open     *os.File // nil for a text in memory
	encoding text.Encoding
}

// Open opens the file at path, which may be a pipe.
func Open(path string, encoding text.Encoding) (*File, error) {
	open, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err // The caller names the path.
	}
	info, err := open.Stat()
	if err == nil && info.Mode().IsRegular() {
		return inspect(&File{content: open, size: info.Size(), open: open, encoding: encoding})
	}
	defer open.Close()
	if err == nil && info.IsDir() {
		return nil, errors.New("is a folder; name the files in it")
	}
	return Copy(open, encoding)
}

// Copy keeps all that pipe delivers, so that it can be read again.
func Copy(pipe io.Reader, encoding text.Encoding) (*File, error) {
	start, err := io.ReadAll(io.LimitReader(pipe, pipeBytesInMemory))
	if err != nil {
		return nil, err
	}
	f, err := inspect(&File{content: bytes.NewReader(start), size: int64(len(start)), encoding: encoding})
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
	f.open, err = os.CreateTemp("", "roomgate-")
	if err == nil {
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
	_ = f.open.Close() // Nothing in it needs to last, and nil does no harm.
}

func inspect(f *File) (*File, error) {
	head, err := io.ReadAll(io.NewSectionReader(f.content, 0, min(f.size, headBytes)))
	if err := cmp.Or(err, f.checkFormat(head)); err != nil {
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

// checkFormat says what the file is if it is no table.
func (f *File) checkFormat(head []byte) error {
	if f.size > MaxFileBytes {
		return fmt.Errorf("is larger than the limit of %d GiB; export a shorter period", MaxFileBytes>>30)
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return errors.New(format.problem)
		}
	}
	start := f.encoding.Decode(head)
	if isBinary(start) {
		return errors.New("is binary, not text; export the trend as CSV, or if it is UTF-16 without a byte-order mark, add --encoding utf-16le or utf-16be")
	}
	if f.size <= headBytes && strings.Trim(start, " \t\r\n\ufeff") == "" {
		return errors.New("is empty; export it again")
	}
	return nil
}

// isBinary allows a few control characters: some tools pad names with them.
func isBinary(start string) bool {
	controls := 0
	for _, c := range []byte(start) {
		if c < ' ' && c != '\t' && c != '\r' && c != '\n' {
			controls++
		}
	}
	return controls > 2+len(start)/20
}
