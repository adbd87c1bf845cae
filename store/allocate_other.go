//go:build !linux

package store

import "os"

func allocate(file *os.File, size int64) error { return extend(file, size) }
