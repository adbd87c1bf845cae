package backup

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/tomlfile"
)

func within(folder, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, folder != "" && err == nil && filepath.IsLocal(relative)
}

// staysIn follows the links in as much of both paths as exists.
func staysIn(dir, path string) bool {
	dir, dirErr := filepath.EvalSymlinks(disk.Nearest(dir))
	path, pathErr := filepath.EvalSymlinks(disk.Nearest(path))
	_, ok := within(dir, path)
	return ok && dirErr == nil && pathErr == nil
}

// watchedWriter ends with ctx, and tells its own faults from those of its caller.
type watchedWriter struct {
	ctx context.Context
	to  io.Writer
	// spare, if set, is a folder whose disk must keep spareBytes free.
	spare   string
	written int64
	err     error
}

func (w *watchedWriter) Write(data []byte) (n int, _ error) {
	if w.err = w.ctx.Err(); w.spare != "" && !hasRoom(w.spare, int64(len(data))) {
		w.err = fmt.Errorf("the backup would fill the disk of %s: %w", w.spare, syscall.ENOSPC)
	} else if w.err == nil {
		n, w.err = w.to.Write(data)
	}
	w.written += int64(n)
	return n, w.err
}

func hasRoom(dir string, size int64) bool {
	free, ok := disk.Free(dir)
	return !ok || free >= size+spareBytes
}

type inode struct{ device, number uint64 }

func inodeOf(path string) (inode, bool) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return inode{uint64(stat.Dev), stat.Ino}, err == nil //nolint:unconvert // Its type depends on the system.
}

// readText returns the start of a file. It follows no link, and opens no pipe.
func readText(path string, limit int) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := tomlfile.ReadUpTo(path, limit) // One that cannot be read holds nothing.
	return string(content)
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, d fs.DirEntry, _ error) error { // What cannot be seen counts for nothing.
		if d != nil {
			if info, _ := d.Info(); info != nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// replace is [disk.Replace] with an owner and a mode.
func replace(path string, content io.Reader, o disk.Owner, mode fs.FileMode) error {
	return disk.ReplaceWith(path, func(draft *os.File) error {
		_, err := io.Copy(draft, content)
		return cmp.Or(err, o.Give(draft.Name(), mode))
	})
}
