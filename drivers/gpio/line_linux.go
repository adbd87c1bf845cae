package gpio

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"

	"golang.org/x/sys/unix"
	periph "periph.io/x/conn/v3/gpio"
	"periph.io/x/host/v3/gpioioctl"
)

// kernelLine is a line that periph has requested. Its edges are read here, since
// periph's WaitForEdge drops their time and direction, takes an error for a
// timeout, and cannot be ended without a race.
type kernelLine struct {
	requested *gpioioctl.GPIOLine
	events    *os.File
}

func openLine(p pin, pull periph.Pull) (line, error) {
	host.Lock()
	defer host.Unlock()
	requested, err := findLine(p)
	if err != nil {
		return nil, err
	}
	// periph would hand a line that this process holds to a second user.
	if descriptorOf(requested) != 0 {
		return nil, fmt.Errorf("%v is in use by another sensor; give each a pin of its own", p)
	}
	if err := requested.In(pull, periph.BothEdges); err != nil {
		requested.Close()
		return nil, explainRequest(p, err)
	}
	events, err := pollable(descriptorOf(requested))
	if err != nil {
		requested.Close()
		return nil, fmt.Errorf("cannot watch %v: %w", p, err)
	}
	return kernelLine{requested, events}, nil
}

// descriptorOf is 0 unless the line has been requested. periph does not export it.
func descriptorOf(l *gpioioctl.GPIOLine) int {
	return int(reflect.ValueOf(l).Elem().FieldByName("fd").Int())
}

// pollable returns a copy of fd whose reads take a deadline.
func pollable(fd int) (*os.File, error) {
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, err
	}
	fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "edges"), nil
}

func (l kernelLine) Close() {
	host.Lock()
	defer host.Unlock()
	l.events.Close()
	l.requested.Close()
}

func (l kernelLine) Next(ctx context.Context, deadline time.Time) (level, error) {
	edge, came, err := nextEdge(ctx, l.events, deadline)
	if came || err != nil {
		return edge, err
	}
	now := time.Now()
	high := bool(l.requested.Read())
	// Read is low after an error too, and an edge may have come meanwhile.
	if edge, came, err = nextEdge(ctx, l.events, now); came || err != nil {
		return edge, err
	}
	return level{high, now}, nil
}

// nextEdge waits for an edge until the deadline.
func nextEdge(ctx context.Context, events *os.File, deadline time.Time) (edge level, came bool, err error) {
	raw, err := events.SyscallConn()
	if err = errors.Join(err, events.SetReadDeadline(deadline)); err != nil {
		return edge, false, err
	}
	defer context.AfterFunc(ctx, func() { _ = events.SetReadDeadline(time.Now()) })() // Only a closed file refuses.
	var event unix.GPIOV2LineEvent
	data := make([]byte, binary.Size(event))
	_, err = events.Read(data)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// Past its deadline, a file does not even look, though edges from before it may wait.
		_ = raw.Control(func(fd uintptr) { _, err = unix.Read(int(fd), data) }) // Only a closed file refuses.
	}
	switch {
	case ctx.Err() != nil || errors.Is(err, unix.EAGAIN):
		return edge, false, ctx.Err()
	case err != nil:
		return edge, false, err
	}
	var uptime unix.Timespec
	_, err = binary.Decode(data, binary.NativeEndian, &event)
	err = errors.Join(err, unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime))
	at := time.Now().Add(time.Duration(int64(event.Timestamp_ns) - uptime.Nano()))
	return level{event.Id == unix.GPIO_V2_LINE_EVENT_RISING_EDGE, at}, err == nil, err
}
