//go:build !linux

package serialbus

import (
	"fmt"
	"io"
)

func openDevice(name string, mode Mode) (io.ReadWriteCloser, error) {
	port, err := openInMode(name, mode)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", name, err)
	}
	return port, nil
}
