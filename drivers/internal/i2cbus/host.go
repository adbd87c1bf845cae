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
