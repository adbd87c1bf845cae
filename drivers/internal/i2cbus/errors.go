package i2cbus

import (
	"errors"
	"fmt"
	"strings"
)

// ErrNoAnswer means that nothing acknowledged. An absent chip, a busy one and
// one that refuses the command all look alike.
var ErrNoAnswer = errors.New("no answer")

// ErrChecksum means that a reply was damaged, or came from another kind of chip.
var ErrChecksum = errors.New("wrong checksum")

const (
	overlayAdvice = "switch I2C on (on a Raspberry Pi: `sudo raspi-config nonint do_i2c 0`, " +
		"which sets dtparam=i2c_arm=on and loads i2c-dev) and reboot"
	stuckAdvice = "a chip or a short may be holding SDA or SCL low: check the wiring and power-cycle the sensors"
)

// cause is the system's own words for err. periph flattens the errno to text,
// so errors.Is cannot see it.
func cause(err error) string {
	parts := strings.Split(err.Error(), ": ")
	return parts[len(parts)-1]
}

func (p Path) explainOpen(err error) error {
	switch cause(err) {
	case "no such file or directory":
		return fmt.Errorf("%s does not exist; %s, or set `bus` to one that `ls /dev/i2c-*` shows", p, overlayAdvice)
	case "permission denied":
		return fmt.Errorf("no permission to open %s; add this user to the group i2c "+
			"(`sudo usermod -aG i2c USER`), then restart the service or log in again", p)
	case "operation not permitted":
		return fmt.Errorf("no permission to open %s; allow the device in the service's unit or the container", p)
	}
	return fmt.Errorf("cannot open %s: %s", p, cause(err))
}

func (p Path) explainTransfer(chip string, err error) error {
	advice := stuckAdvice
	switch cause(err) {
	// Adapters report a missing ACK in three ways.
	case "remote I/O error", "no such device or address", "input/output error":
		return fmt.Errorf("%w from %s on %s (%s); check its wiring and power, "+
			"and run `roomgate scan` to see what answers", ErrNoAnswer, chip, p, cause(err))
	case "no such device":
		advice = "the bus adapter is gone: plug it in again"
	case "operation not supported":
		advice = "this adapter speaks only SMBus: use another bus"
	}
	return fmt.Errorf("transfer with %s on %s failed (%s); %s", chip, p, cause(err), advice)
}
