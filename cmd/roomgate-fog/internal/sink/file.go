package sink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/retry"
)

const (
	// createWait is how long logrotate gets to create the file that it has renamed.
	createWait = time.Second
	// copyWait is how long it gets to copy the file, before that shows as a fault.
	copyWait  = 30 * time.Second
	pollEvery = 10 * time.Millisecond
)

var errRotated = errors.New("the file was rotated during the write")

// File is a file of lines that may be rotated at any moment, without notice.
// It is opened for each batch, so that a renamed one is let go of.
type File struct {
	Path    string
	existed bool
}

// Append returns once the lines are on disk, where no rotation has missed them.
// A rotation in the very instant of the write can leave them in both files.
func (f *File) Append(ctx context.Context, lines []byte) error {
	err := errRotated
	for errors.Is(err, errRotated) {
		if f.existed { // logrotate's "create" would put aside a file that is in its way.
			await(ctx, createWait, func() bool { return unix.Access(f.Path, unix.W_OK) == nil })
		}
		err = appendOnce(ctx, f.Path, lines)
		f.existed = err == nil || errors.Is(err, errRotated)
	}
	return ExplainFileError(err)
}

// ExplainFileError adds the fix to an error from the file system.
func ExplainFileError(err error) error {
	if errors.As(err, new(*os.PathError)) {
		return fmt.Errorf("%w; see that the folder exists, has space and lets this user write", err)
	}
	return err
}

func appendOnce(ctx context.Context, path string, lines []byte) error {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|unix.O_NONBLOCK, 0o640)
	if err != nil {
		return err
	}
	defer file.Close()
	if len(lines) > 0 {
		if err := awaitCopy(ctx, file); err != nil {
			return err
		}
	}
	start, err := writeAtEnd(path, lines)
	if err != nil || len(lines) == 0 {
		return err
	}
	if err := awaitCopy(ctx, file); err != nil {
		return err
	}
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(path); err != nil || !os.SameFile(opened, named) || named.Size() < start+int64(len(lines)) {
		return errRotated
	}
	if err := file.Sync(); err != nil || start > 0 {
		return err
	}
	return disk.SyncFolder(filepath.Dir(path))
}

// writeAtEnd returns where the lines begin. If it fails, it leaves none of them.
func writeAtEnd(path string, lines []byte) (start int64, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if errors.Is(err, os.ErrNotExist) {
		return 0, errRotated
	} else if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	start, err = file.Seek(0, io.SeekEnd)
	if err != nil || len(lines) == 0 {
		return start, err
	}
	// A line that a crash has torn must not spoil the next.
	var last [1]byte
	if n, _ := file.ReadAt(last[:], start-1); n == 1 && last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	// With the space taken first, a full disk shows no reader half a line.
	if err := unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, start, int64(len(lines))); errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return start, &os.PathError{Op: "write", Path: path, Err: err}
	}
	if _, err = file.Write(lines); err != nil {
		_ = file.Truncate(start) // At worst, a retry repeats some lines.
	}
	return start, err
}

// awaitCopy waits out logrotate's "copytruncate", which drops whatever is
// written between its copying and its truncating.
func awaitCopy(ctx context.Context, file *os.File) error {
	if !await(ctx, copyWait, func() bool { return !hasWriter(file) }) {
		return fmt.Errorf("another program has %s open for writing; let it finish, or end it", file.Name())
	}
	return nil
}

// remoteFileSystems refuse a lease for reasons of their own.
var remoteFileSystems = []uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}

// hasWriter asks for a read lease, which Linux grants a file's owner only while
// nobody has it open for writing. It is false where there is no telling.
func hasWriter(file *os.File) bool {
	var fs unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &fs) != nil || slices.Contains(remoteFileSystems, uint32(fs.Type)) {
		return false
	}
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // Closing the file ends it too.
	}
	return errors.Is(err, unix.EAGAIN)
}

func await(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		if retry.Sleep(ctx, pollEvery) != nil {
			return false
		}
	}
	return true
}
