//go:build !linux

package gpio

import (
	"errors"

	periph "periph.io/x/conn/v3/gpio"
)

func openLine(pin, periph.Pull) (line, error) {
	return nil, errors.New("pins can be read only on Linux")
}
