package serialbus

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ttyGroup owns a terminal while a login prompt or a session runs on it.
const ttyGroup = 5

// terminal is a port that this process has locked.
type terminal struct{ *os.File }

// openDevice leaves the line's settings to go.bug.st/serial, but moves bytes
// through a descriptor of its own. That one can be locked before the settings
// of another program's port are overwritten, and waits in Go's poller, where
// Close ends a read or a write that hangs.
func openDevice(name string, mode Mode) (io.ReadWriteCloser, error) {
	consoles, _ := os.ReadFile("/sys/class/tty/console/active") // Not every system has it.
	if isConsole(resolve(name), string(consoles)) {
		return nil, consoleError(name)
	}
	file, err := os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		var node unix.Stat_t
		_ = unix.Stat(name, &node) // It only refines the advice.
		return nil, explain(name, node.Gid, err)
	}
	port := terminal{file}
	if err := port.control(func(fd int) error { return setUp(fd, name, mode) }); err != nil {
		file.Close()
		return nil, explain(name, 0, err)
	}
	return port, nil
}

func setUp(fd int, name string, mode Mode) error {
	if _, err := unix.IoctlGetTermios(fd, unix.TCGETS); err != nil {
		return err
	}
	if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return err
	}
	port, err := openInMode(name, mode)
	if err != nil {
		return fmt.Errorf("setting %v: %w", mode, err)
	}
	if err := port.Close(); err != nil { // The settings last while fd is open.
		return err
	}
	applied, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return err
	}
	if err := checkParity(resolve(name), mode, applied.Cflag); err != nil {
		return err
	}
	// What came before the settings did is garbled.
	if err := unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH); err != nil {
		return err
	}
	return unix.IoctlSetInt(fd, unix.TIOCEXCL, 0)
}

// checkParity catches a UART that dropped the setting without a word. So does
// a pty, but it has no wire on which that would matter.
func checkParity(device string, mode Mode, cflag uint32) error {
	if mode.Parity == NoParity || cflag&unix.PARENB != 0 || strings.HasPrefix(device, "/dev/pts/") {
		return nil
	}
	return errors.New("it cannot do parity, like a Raspberry Pi's mini UART; " +
		"add dtoverlay=disable-bt to config.txt and reboot for the full UART, or use a USB adapter")
}

func (t terminal) control(use func(fd int) error) error {
	raw, err := t.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	if err := raw.Control(func(fd uintptr) { useErr = use(int(fd)) }); err != nil {
		return err
	}
	return useErr
}

func (t terminal) Close() error {
	// A pty would stay exclusive. On a port that is gone, this fails harmlessly.
	_ = t.control(func(fd int) error { return unix.IoctlSetInt(fd, unix.TIOCNXCL, 0) })
	return t.File.Close()
}

func isConsole(device, activeConsoles string) bool {
	return filepath.Dir(device) == "/dev" && slices.Contains(strings.Fields(activeConsoles), filepath.Base(device))
}

func consoleError(name string) error {
	return fmt.Errorf("a login console holds %s; in raspi-config, under Interface Options, Serial Port, "+
		"turn the login shell off and the hardware on, then reboot", name)
}

// explain turns the failure to open a port of this group into advice.
func explain(name string, group uint32, err error) error {
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENODEV), errors.Is(err, unix.ENXIO):
		return fmt.Errorf("%s is not there; %s", name, adviceOnMissing(name))
	case errors.Is(err, unix.EACCES) && group == ttyGroup:
		return consoleError(name)
	case errors.Is(err, unix.EACCES):
		return fmt.Errorf("no permission to open %s; add the user that runs roomgate to the group dialout "+
			"(sudo adduser USER dialout) and start it afresh", name)
	case errors.Is(err, unix.EPERM):
		return fmt.Errorf("%s is barred to this process; allow it with DeviceAllow= in the service's unit, or pass it to the container", name)
	case errors.Is(err, unix.EBUSY), errors.Is(err, unix.EWOULDBLOCK):
		return fmt.Errorf("another program has %s open; find it with `sudo fuser -v %s` and stop it", name, name)
	case errors.Is(err, unix.ENOTTY), errors.Is(err, unix.EISDIR):
		return fmt.Errorf("%s is not a serial port; see `ls /dev/serial* /dev/serial/by-id` for those that are", name)
	}
	return fmt.Errorf("cannot open %s: %w", name, err)
}

func adviceOnMissing(name string) string {
	for _, builtIn := range []string{"/dev/serial0", "/dev/serial1", "/dev/ttyS", "/dev/ttyAMA"} {
		if strings.HasPrefix(name, builtIn) {
			return "on a Raspberry Pi, add enable_uart=1 to config.txt and reboot"
		}
	}
	if strings.HasPrefix(name, "/dev/serial/") {
		return "plug the adapter in, and compare the name with `ls /dev/serial/*`"
	}
	return "plug the adapter in, and name it by its path under /dev/serial/by-id, since its number can change"
}
