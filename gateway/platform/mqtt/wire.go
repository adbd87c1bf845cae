package mqtt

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
)

var (
	errClosed  = errors.New("the connection was closed")
	errNotMQTT = errors.New("the other side does not speak MQTT")
)

// wire is the connection as paho sees it. It cuts oversized messages short as they
// stream in: paho would either hold all 256 MB that MQTT allows, twice, or
// hang up, and meet the same message again on every reconnect.
type wire struct {
	net.Conn // with TLS, if any
	socket   *socket
	in       *bufio.Reader
	writing  sync.Mutex

	stuck atomic.Bool // set once a write or a ping has timed out

	maxPacket int
	// backlog is nil unless the session asks what has waited.
	backlog *backlog

	buffer [5]byte
	header []byte // yet to be handed on
	body   int    // bytes to hand on after the header
	excess int    // bytes to drop after those
}

func newWire(conn net.Conn, socket *socket, session Session) *wire {
	return &wire{Conn: conn, socket: socket, in: bufio.NewReader(conn), maxPacket: overhead + session.MaxPayload}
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
	if _, err := w.in.Discard(w.excess); err != nil {
		return err
	}
	w.excess = 0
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
	if first>>4 == packets.Pingresp && w.backlog != nil {
		w.header, w.excess = pingAnswer, int(length)
		return nil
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
	k := &w.socket.keepalive
	packet, err := p, w.Conn.SetWriteDeadline(time.Now().Add(k.timeout))
	if err == nil && len(p) > 0 && p[0]>>4 == packets.Connect {
		packet, err = k.announce(p)
	}
	if err != nil {
		return 0, err
	}
	if w.backlog != nil && len(p) > 0 {
		w.backlog.wrote(p, time.Now())
	}
	n, err := w.Conn.Write(packet)
	k.note(&k.sent)
	if timedOut(err) {
		w.giveUp() // Part of a packet may have left.
	}
	return n, err
}

// giveUp ends a connection whose other side no longer responds.
func (w *wire) giveUp() {
	w.stuck.Store(true)
	w.Close()
}

// SetWriteDeadline leaves deadlines to Write.
func (w *wire) SetWriteDeadline(time.Time) error { return nil }

// Close skips TLS's closing message, which can block for seconds.
func (w *wire) Close() error { return w.socket.Close() }
