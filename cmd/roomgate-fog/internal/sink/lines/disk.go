package lines

import (
	"fmt"
	"os"
	"path/filepath"

	"roomgate/cmd/roomgate-fog/internal/sink"

	"golang.org/x/sys/unix"
)

// diskOf returns nil if there is no telling, as for stdout or without the folder.
func diskOf(path string) *sink.Disk {
	var fs unix.Statfs_t
	if path == "" || unix.Statfs(path, &fs) != nil && unix.Statfs(filepath.Dir(path), &fs) != nil || fs.Blocks == 0 {
		return nil
	}
	block := uint64(fs.Frsize)
	d := &sink.Disk{Free: int64(fs.Bavail * block), Size: int64(fs.Blocks * block)}
	if info, err := os.Stat(path); err == nil {
		d.File = info.Size()
	}
	return d
}

// low is under a tenth free, or on a small disk under 1 GiB or a quarter.
func low(d *sink.Disk) bool { return d.Free < max(d.Size/10, min(d.Size/4, 1<<30)) }

// reserve is what records leave free, for the collector's state and its broker's queues.
func reserve(d *sink.Disk) int64 { return min(d.Size/20, 64<<20) }

const makeSpace = "free some space, or rotate the file and move the old ones away"

// Check warns of a disk that is filling up.
func (s *Sink) Check() (status sink.Status) {
	status.Disk = diskOf(s.File.Path)
	if status.Disk != nil && low(status.Disk) {
		status.Warning = fmt.Sprintf("the disk of %s is filling up; %s", s.File.Path, makeSpace)
	}
	return status
}
