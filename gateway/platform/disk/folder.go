package disk

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Exists is also true of a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Nearest returns path if it exists, or else the first folder above it that does.
func Nearest(path string) string {
	for !Exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

// Owner is a user and a group by number.
type Owner struct{ User, Group int }

// OwnerOf returns that of the [Nearest] path.
func OwnerOf(path string) Owner {
	var stat syscall.Stat_t
	if syscall.Stat(Nearest(path), &stat) != nil {
		return Owner{os.Geteuid(), os.Getegid()}
	}
	return Owner{int(stat.Uid), int(stat.Gid)}
}

// Give sets a file's mode. Only root also sets the owner, as any other user's files stay that user's.
func (o Owner) Give(path string, mode fs.FileMode) error {
	if os.Geteuid() == 0 {
		if err := os.Lchown(path, o.User, o.Group); err != nil {
			return err
		}
	}
	return os.Chmod(path, mode)
}

// MakeFolder makes a folder and any above it, and gives them to o.
func (o Owner) MakeFolder(path string, mode fs.FileMode) error {
	if path = filepath.Clean(path); Exists(path) {
		return nil
	}
	if err := o.MakeFolder(filepath.Dir(path), mode); err != nil {
		return err
	}
	if err := os.Mkdir(path, mode); err != nil {
		return err
	}
	return cmp.Or(o.Give(path, mode), SyncFolder(filepath.Dir(path)))
}

// MakeFolder makes a private folder, and any above it. Under sudo they go to the
// owner of the one that they are made in. In /var/lib that is root, and systemd
// hands a unit's folder over when it starts.
func MakeFolder(path string) error { return OwnerOf(path).MakeFolder(path, 0o700) }
