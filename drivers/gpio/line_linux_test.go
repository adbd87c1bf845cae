package gpio

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	periph "periph.io/x/conn/v3/gpio"
	"periph.io/x/host/v3/gpioioctl"

	"roomgate/drivers/internal/drivertest"
)

func TestPeriphStillHasWhatIsNotExported(t *testing.T) {
	if fd := descriptorOf(new(gpioioctl.GPIOLine)); fd != 0 {
		t.Errorf("a line that was never requested has descriptor %d", fd)
	}
	if _, err := newChip(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("newChip = %v", err)
	}
}

func TestErrorsGiveTheFix(t *testing.T) {
	for chip, want := range map[string]string{filepath.Join(t.TempDir(), "absent"): "is not there", t.TempDir(): "is no GPIO chip"} {
		_, err := openLine(pin{chip: chip}, periph.PullUp)
		drivertest.WantError(t, err, want, "ls /dev/gpiochip*")
	}
	drivertest.WantError(t, explainOpen("/dev/gpiochip0", &os.PathError{Err: unix.EACCES}), "usermod -aG gpio")
	drivertest.WantError(t, explainRequest(pin{number: 4}, errors.New("line_request ioctl: device or resource busy")), "pin 4 is in use", "gpioinfo")
}

func TestAnEdgeThatWaitedKeepsItsTime(t *testing.T) {
	events, kernel, err := os.Pipe()
	var uptime unix.Timespec
	before := time.Now()
	if err = errors.Join(err, unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime)); err != nil {
		t.Fatal(err)
	}
	defer events.Close()
	event := unix.GPIOV2LineEvent{Timestamp_ns: uint64(uptime.Nano() - int64(time.Hour)), Id: unix.GPIO_V2_LINE_EVENT_RISING_EDGE}
	if err := binary.Write(kernel, binary.NativeEndian, event); err != nil {
		t.Fatal(err)
	}
	edge, came, err := nextEdge(t.Context(), events, before)
	if age := before.Sub(edge.at).Round(10 * time.Minute); !came || !edge.high || age != time.Hour {
		t.Errorf("past the deadline: %v, %v old, %v", edge, age, err)
	}
	if _, came, err := nextEdge(t.Context(), events, before); came || err != nil {
		t.Errorf("without an edge: %t, %v", came, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, _, err := nextEdge(ctx, events, before.Add(time.Hour)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	kernel.Close()
	if _, _, err := nextEdge(t.Context(), events, before.Add(time.Hour)); err == nil {
		t.Error("the end of the chip went unnoticed")
	}
}
