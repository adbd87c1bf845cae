package commission

import (
	"fmt"
	"slices"
	"sync"

	"roomgate/drivers"
)

// The most transfers, and bytes of each, in one trace.
const (
	maxTransfers     = 200
	maxTransferBytes = 1024
)

// Transfer is bytes on a bus.
type Transfer struct {
	Direction drivers.Direction `json:"direction"`
	Hex       string            `json:"hex"`
	// Text is set if the bytes are all printable.
	Text string `json:"text,omitempty"`
}

// tracer collects transfers from any goroutine.
type tracer struct {
	mu   sync.Mutex
	list []Transfer
}

func (t *tracer) add(direction drivers.Direction, data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	data = data[:min(len(data), maxTransferBytes)]
	if len(t.list) < maxTransfers {
		transfer := Transfer{Direction: direction, Hex: fmt.Sprintf("% X", data)}
		if len(data) > 3 && !slices.ContainsFunc(data, func(b byte) bool { return b > '~' || b < ' ' && b != '\r' && b != '\n' }) {
			transfer.Text = string(data)
		}
		t.list = append(t.list, transfer)
	}
}

func (t *tracer) transfers() []Transfer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.list)
}
