package i2cbus

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"periph.io/x/conn/v3/i2c"
	"periph.io/x/host/v3/sysfs"
)

// Path is the N of /dev/i2c-N.
type Path uint16

// DefaultPath is the bus on pins 3 and 5 of a Raspberry Pi.
const DefaultPath Path = 1

const pathPrefix = "/dev/i2c-"

func (p Path) String() string { return pathPrefix + strconv.Itoa(int(p)) }

// ParsePath reads a path such as "/dev/i2c-1".
func ParsePath(text string) (Path, error) {
	digits, ok := strings.CutPrefix(text, pathPrefix)
	number, err := strconv.ParseUint(digits, 10, 16)
	if !ok || err != nil {
		return 0, fmt.Errorf("%.70q is not an I2C bus; write it like %q", text, DefaultPath)
	}
	return Path(number), nil
}

// Paths lists this machine's buses. Having none is an error.
func Paths() ([]Path, error) {
	names, _ := filepath.Glob(pathPrefix + "*") // The pattern is well-formed.
	var paths []Path
	for _, name := range names {
		if path, err := ParsePath(name); err == nil {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("this machine has no I2C bus; " + overlayAdvice)
	}
	slices.Sort(paths)
	return paths, nil
}

// KernelDriver names the kernel driver that is bound to an address, if any.
func (p Path) KernelDriver(address Address) string {
	link, err := os.Readlink(fmt.Sprintf("/sys/bus/i2c/devices/%d-%04x/driver", uint16(p), uint8(address)))
	if err != nil {
		return ""
	}
	return filepath.Base(link)
}

func (p Path) open() (Port, error) {
	bus, err := sysfs.NewI2C(int(p))
	if err != nil {
		return nil, err
	}
	return kernelPort{bus}, nil
}

type kernelPort struct{ i2c.BusCloser }

// Tx keeps the stack from moving under periph, which hands the kernel the
// addresses of local variables as plain integers. This frame makes a new
// goroutine's stack grow beforehand, and fills too much of it to be shrunk.
func (p kernelPort) Tx(address uint16, write, read []byte) error {
	var ballast [10 << 10]byte
	err := p.BusCloser.Tx(address, write, read)
	runtime.KeepAlive(&ballast)
	return err
}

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

// foundBusHeld reports whether err is ETIMEDOUT, EAGAIN or EBUSY, by which adapters report a line that is held low.
func foundBusHeld(err error) bool {
	return err != nil && slices.Contains([]string{"connection timed out", "resource temporarily unavailable", "device or resource busy"}, cause(err))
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
