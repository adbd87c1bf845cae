package remote

import (
	"errors"
	"os"
	"path/filepath"
)

// replaceFile leaves the old content or the new, whenever the power goes.
func replaceFile(path string, data []byte) error {
	draft := filepath.Join(filepath.Dir(path), ".draft")
	err := writeFile(draft, os.O_CREATE|os.O_TRUNC, data, true)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // The next draft would replace it anyway.
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func appendFile(path string, data []byte, sync bool) error {
	return writeFile(path, os.O_APPEND, data, sync)
}

func writeFile(path string, flags int, data []byte, sync bool) error {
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

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
