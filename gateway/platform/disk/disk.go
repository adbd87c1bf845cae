// Package disk writes small files so that a power cut leaves them whole.
//
// Only one goroutine may write a file, and only its owner can read it.
package disk

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace leaves the old content or the new, whenever the power goes.
func Replace(path string, data []byte) error {
	draft := path + ".new"
	err := write(draft, os.O_CREATE|os.O_TRUNC, data, true)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // The next draft would replace it anyway.
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// Append adds to a file that exists, and may leave a part of data. With sync,
// it returns once all is on disk.
func Append(path string, data []byte, sync bool) error { return write(path, os.O_APPEND, data, sync) }

func write(path string, flags int, data []byte, sync bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
