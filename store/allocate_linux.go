package store

import (
	"errors"
	"os"
	"syscall"
)

// allocate gives the file disk blocks up to size, without writing them.
func allocate(file *os.File, size int64) error {
	err := error(syscall.EINTR)
	for errors.Is(err, syscall.EINTR) {
		err = syscall.Fallocate(int(file.Fd()), 0, 0, size)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return extend(file, size)
	}
	return err
}
