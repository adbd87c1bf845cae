package serialbus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/platform/retry"
)

var (
	// ErrTimeout means that the awaited input did not come. The port itself works.
	ErrTimeout = errors.New("no answer")
	// ErrOverrun means that input was dropped because it was not read in time.
	ErrOverrun = errors.New("input came faster than it was read")
)

const (
	// A request fits the kernel's buffer many times over, so a write that
	// blocks this long never ends.
	writeTimeout = 2 * time.Second
	// maxBusy is how long input may go on when silence is awaited.
	maxBusy = 2 * time.Second
	// maxReply has room for the longest Modbus frame, a late one, and an echo.
	maxReply = 1024
)

// Turn is the sole use of an open port, until Release.
type Turn struct {
	queue *Queue
	link  *link
}

// Release gives the port to its next user.
func (t *Turn) Release() { t.queue.Release() }

// Discard drops the input that has come so far, and reports whether there was any.
func (t *Turn) Discard(ctx context.Context) bool {
	data, _ := t.link.drain()
	drivers.Trace(ctx, drivers.Received, data)
	return len(data) > 0
}

// AwaitSilence drops input until the line has been quiet for this long.
func (t *Turn) AwaitSilence(ctx context.Context, silence time.Duration) error {
	giveUp := time.Now().Add(silence + maxBusy)
	for {
		t.Discard(ctx)
		remaining := silence - time.Since(*t.link.lastByte.Load())
		if remaining <= 0 {
			return nil
		}
		if time.Now().After(giveUp) {
			return fmt.Errorf("%s never falls silent; look for a second master on the line, or missing bias resistors", t.link.name)
		}
		if err := retry.Sleep(ctx, remaining); err != nil {
			return err
		}
	}
}

// Receive returns the next input. It waits for ever if the deadline is zero.
func (t *Turn) Receive(ctx context.Context, deadline time.Time) ([]byte, error) {
	var expired <-chan time.Time
	if !deadline.IsZero() {
		expired = time.After(time.Until(deadline))
	}
	// Input is looked for once more after the wait has failed: on a loaded
	// machine, it and the deadline can be noticed in either order.
	var failure error
	for {
		data, overrun := t.link.drain()
		drivers.Trace(ctx, drivers.Received, data)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case overrun:
			return nil, ErrOverrun
		case len(data) > 0:
			return data, nil
		case failure != nil:
			return nil, failure
		}
		select {
		case <-t.link.arrived:
		case <-ctx.Done():
		case <-expired:
			failure = ErrTimeout
		case <-t.link.lifetime.Done():
			failure = context.Cause(t.link.lifetime)
		}
	}
}

// Exchange drops stale input, sends request, and calls [Turn.Gather]. The
// timeout counts from the request's last bit.
func (t *Turn) Exchange(ctx context.Context, request []byte, timeout time.Duration, complete func(input []byte) bool) ([]byte, error) {
	t.Discard(ctx)
	if err := t.send(ctx, request); err != nil {
		return nil, err
	}
	return t.Gather(ctx, t.link.mode.Duration(len(request))+timeout, maxReply, complete)
}

// Gather collects input until complete accepts it. After the timeout, or limit
// bytes, it returns what it has with [ErrTimeout].
func (t *Turn) Gather(ctx context.Context, timeout time.Duration, limit int, complete func(input []byte) bool) (input []byte, _ error) {
	for deadline := time.Now().Add(timeout); len(input) < limit; {
		data, err := t.Receive(ctx, deadline)
		if err != nil {
			return input, err
		}
		input = append(input, data...)
		if complete(input) {
			return input, nil
		}
	}
	return input, ErrTimeout
}

func (t *Turn) send(ctx context.Context, data []byte) error {
	drivers.Trace(ctx, drivers.Sent, data)
	written := make(chan error, 1)
	go func() {
		_, err := t.link.device.Write(data)
		written <- err
	}()
	select {
	case err := <-written:
		if err == nil {
			t.link.noteTraffic()
			return nil
		}
		t.link.end(t.link.lost(err))
	case <-time.After(writeTimeout):
		t.link.end(t.link.hung(os.ErrDeadlineExceeded))
	case <-t.link.lifetime.Done():
	case <-ctx.Done():
		t.link.end(errClosed) // or the write could land in the next user's turn
		return ctx.Err()
	}
	return context.Cause(t.link.lifetime)
}
