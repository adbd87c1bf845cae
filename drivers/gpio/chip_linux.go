package gpio

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
	"periph.io/x/host/v3/gpioioctl"
)

// newChip opens one chip. periph's exported way, driverreg.Init, works only once, so
// a chip that comes or is permitted later is never found. It also starts periph's
// sysfs drivers, and closes a descriptor twice and then standard input if a chip
// has a second name, as on Raspberry Pi OS.
//
//go:linkname newChip periph.io/x/host/v3/gpioioctl.newGPIOChip
func newChip(path string) (*gpioioctl.GPIOChip, error)

type chip struct {
	*gpioioctl.GPIOChip
	node os.FileInfo
}

// host holds every chip that was ever opened, since periph cannot close one
// safely. Its lock also guards the requesting and closing of lines.
var host struct {
	sync.Mutex
	chips []chip
}

func findLine(p pin) (*gpioioctl.GPIOLine, error) {
	paths := []string{p.chip}
	if p.chip == "" {
		paths, _ = filepath.Glob("/dev/gpiochip*") // The pattern is well-formed.
	}
	if len(paths) == 0 {
		return nil, errors.New("this machine has no /dev/gpiochip*; check that it has pins and its kernel their driver, or pass the chip to the container")
	}
	var chips []*gpioioctl.GPIOChip
	var layouts []layout
	var failure error
	for _, path := range paths {
		c, err := openChip(path)
		failure = cmp.Or(failure, err)
		if err == nil && !slices.Contains(chips, c) {
			l := layout{path: path, label: c.Label()}
			for _, line := range c.Lines() {
				l.names = append(l.names, line.Name())
			}
			chips, layouts = append(chips, c), append(layouts, l)
		}
	}
	i, offset, err := locate(p, layouts, failure)
	if err != nil {
		return nil, err
	}
	return chips[i].Lines()[offset], nil
}

func openChip(path string) (*gpioioctl.GPIOChip, error) {
	node, err := os.Stat(path)
	if err != nil {
		return nil, explainOpen(path, err)
	}
	for _, c := range host.chips {
		if os.SameFile(c.node, node) {
			return c.GPIOChip, nil
		}
	}
	if err := tryChip(path, node); err != nil {
		return nil, explainOpen(path, err)
	}
	opened, err := newChip(path)
	if err != nil {
		return nil, explainOpen(path, err)
	}
	host.chips = append(host.chips, chip{opened, node})
	return opened, nil
}

// tryChip meets the failures that periph would print, and leave a descriptor behind for.
func tryChip(path string, node os.FileInfo) error {
	if node.Mode()&os.ModeCharDevice == 0 {
		return unix.ENOTTY
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	var info unix.GPIOV2LineInfo
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), unix.GPIO_V2_GET_LINEINFO_IOCTL, uintptr(unsafe.Pointer(&info))); errno != 0 {
		return errno
	}
	return nil
}

func explainOpen(path string, err error) error {
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENODEV), errors.Is(err, unix.ENXIO):
		return fmt.Errorf("%s is not there; set chip to one that `ls /dev/gpiochip*` shows", path)
	case errors.Is(err, unix.EACCES):
		return fmt.Errorf("no permission to open %s; give it to the group gpio, as the package's udev rule does, "+
			"add this user to that group (`sudo usermod -aG gpio USER`), and restart the service or log in again", path)
	case errors.Is(err, unix.EPERM):
		return fmt.Errorf("%s is barred to this process; allow it with DeviceAllow= in the service's unit, or pass it to the container", path)
	case errors.Is(err, unix.ENOTTY), errors.Is(err, unix.EINVAL):
		return fmt.Errorf("%s is no GPIO chip, or the kernel is older than 5.10; set chip to one that `ls /dev/gpiochip*` shows, or upgrade", path)
	}
	return fmt.Errorf("cannot open %s: %w", path, err)
}

// explainRequest goes by the text, to which periph flattens the errno.
func explainRequest(p pin, err error) error {
	if strings.HasSuffix(err.Error(), unix.EBUSY.Error()) {
		return fmt.Errorf("%v is in use by another program or a kernel driver, which `sudo gpioinfo` names; stop that or remove its overlay, or use another pin", p)
	}
	return fmt.Errorf("%v cannot be an input that reports its edges (%w); use another pin", p, err)
}
