package link

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// MaxPayload is the longest payload that is received whole.
const MaxPayload = 256 << 10

const (
	// overhead holds the longest topic, a packet id, and the byte that shows a
	// payload to be too long.
	overhead = 2 + 65535 + 2 + 1
	// skipStep takes a few seconds on the slowest link.
	skipStep = 16 << 10
)

var (
	errClosed  = errors.New("the connection was closed")
	errNotMQTT = errors.New("the other side does not speak MQTT")
)

// wire is the socket as paho sees it. It cuts oversized messages short as they
// stream in: paho would either hold all 256 MB that MQTT allows, twice, or
// hang up, and meet the same message again on every reconnect.
type wire struct {
	net.Conn          // with TLS, if any
	socket   net.Conn // beneath it
	in       *bufio.Reader
	writing  sync.Mutex

	stuck atomic.Bool // set once a write has timed out

	maxPacket    int
	writeTimeout time.Duration

	buffer [5]byte
	header []byte // yet to be handed on
	body   int    // bytes to hand on after the header
	excess int    // bytes to drop after those
}

func newWire(conn, socket net.Conn, session Session) *wire {
	return &wire{Conn: conn, socket: socket, in: bufio.NewReader(conn), maxPacket: overhead + session.MaxPayload, writeTimeout: session.Patience}
}

func (w *wire) Read(p []byte) (n int, err error) {
	if len(w.header) == 0 && w.body == 0 {
		err = w.nextPacket()
	}
	switch {
	case err != nil:
	case len(w.header) > 0:
		n = copy(p, w.header)
		w.header = w.header[n:]
	default:
		n, err = w.in.Read(p[:min(len(p), w.body)])
		w.body -= n
	}
	if errors.Is(err, net.ErrClosed) {
		err = errClosed // paho overlooks net.ErrClosed, and would not clean up.
		if w.stuck.Load() {
			err = os.ErrDeadlineExceeded
		}
	}
	return n, err
}

func (w *wire) nextPacket() error {
	if w.excess > 0 {
		// The answer to a ping is stuck behind the excess. Bytes that arrive
		// prove as much, so answer in the broker's place.
		skipped, err := w.in.Discard(min(w.excess, skipStep))
		w.excess -= skipped
		if err == nil {
			w.header = append(w.buffer[:0], packets.Pingresp<<4, 0)
		}
		return err
	}
	first, err := w.in.ReadByte()
	if err != nil {
		return err
	}
	length, err := binary.ReadUvarint(w.in)
	if err != nil {
		return err
	}
	if length >= 1<<28 || length > uint64(w.maxPacket) && first>>4 != packets.Publish {
		return errNotMQTT
	}
	w.body = min(int(length), w.maxPacket)
	w.excess = int(length) - w.body
	w.header = binary.AppendUvarint(append(w.buffer[:0], first), uint64(w.body))
	return nil
}

// Write takes whole packets. Each has a deadline, which paho gives only to
// some: without one, a ping into a full socket would block for ever.
func (w *wire) Write(p []byte) (int, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	if err := w.Conn.SetWriteDeadline(time.Now().Add(w.writeTimeout)); err != nil {
		return 0, err
	}
	n, err := w.Conn.Write(p)
	if timedOut(err) {
		// Part of a packet may have left, and paho overlooks a failed ping.
		w.stuck.Store(true)
		w.Close()
	}
	return n, err
}

// SetWriteDeadline leaves deadlines to Write.
func (w *wire) SetWriteDeadline(time.Time) error { return nil }

// Close skips the farewell of TLS, which can block for seconds.
func (w *wire) Close() error { return w.socket.Close() }
