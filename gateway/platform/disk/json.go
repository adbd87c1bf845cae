package disk

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
)

// ReadJSON leaves into as it is if there is no such file.
func ReadJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// ReplaceJSON is [Replace] with a value.
func ReplaceJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Replace(path, data)
}
