package serialbus

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func newPty(t *testing.T) (far *os.File, name string) {
	far, near, err := pty.Open()
	if err != nil {
		t.Skipf("no pty: %v", err)
	}
	t.Cleanup(func() { far.Close(); near.Close() })
	return far, near.Name()
}

func wantAdvice(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v; want one with %q", err, want)
	}
}

func TestPtyCarriesEveryByteUnchanged(t *testing.T) {
	far, name := newPty(t)
	device, err := openDevice(name, Mode{19200, EvenParity, 2})
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()

	want := make([]byte, 256)
	for i := range want {
		want[i] = byte(i)
	}
	for _, ends := range [][2]io.ReadWriter{{far, device}, {device, far}} {
		got := make([]byte, len(want))
		if _, err := ends[0].Write(want); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadFull(ends[1], got); err != nil || !bytes.Equal(got, want) {
			t.Errorf("read % X, %v", got, err)
		}
	}
	settings, err := unix.IoctlGetTermios(int(far.Fd()), unix.TCGETS)
	if err != nil || settings.Cflag&unix.CBAUD != unix.B19200 || settings.Cflag&unix.CSTOPB == 0 {
		t.Errorf("settings %+v, %v; want 19200 baud and two stop bits", settings, err)
	}
	far.Close()
	if _, err := device.Read(want); err == nil {
		t.Error("no error after the far end went away")
	}
}

func TestPtyIsLockedUntilClosed(t *testing.T) {
	_, name := newPty(t)
	for range 2 {
		device, err := openDevice(name, DefaultMode)
		if err != nil {
			t.Fatal(err)
		}
		_, err = openDevice(name, DefaultMode)
		wantAdvice(t, err, "another program has")
		device.Close()
	}
}

func TestAdvice(t *testing.T) {
	const dialout = 20
	folder := t.TempDir()
	plain := filepath.Join(folder, "plain")
	if err := os.WriteFile(plain, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		filepath.Join(folder, "ttyUSB0"): "/dev/serial/by-id",
		plain:                            "not a serial port",
		folder:                           "not a serial port",
	} {
		_, err := openDevice(name, DefaultMode)
		wantAdvice(t, err, want)
	}
	wantAdvice(t, explain("/dev/serial0", 0, unix.ENOENT), "enable_uart=1")
	wantAdvice(t, explain("/dev/serial/by-id/usb-x", 0, unix.ENOENT), "plug the adapter in")
	wantAdvice(t, explain("/dev/ttyUSB0", dialout, unix.EACCES), "group dialout")
	wantAdvice(t, explain("/dev/serial0", ttyGroup, unix.EACCES), "login console")
	wantAdvice(t, explain("/dev/ttyUSB0", dialout, unix.EPERM), "DeviceAllow")
	wantAdvice(t, explain("/dev/ttyUSB0", dialout, unix.EBUSY), "another program")

	even := Mode{9600, EvenParity, 1}
	wantAdvice(t, checkParity("/dev/ttyS0", even, unix.CS8), "mini UART")
	if err := checkParity("/dev/ttyAMA0", even, unix.CS8|unix.PARENB); err != nil {
		t.Errorf("a UART that kept its parity: %v", err)
	}
	if !isConsole("/dev/ttyS0", "tty1 ttyS0\n") || isConsole("/dev/ttyS1", "tty1 ttyS10\n") {
		t.Error("the list of consoles was misread")
	}
}
