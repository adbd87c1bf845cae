package mqtt

import (
	"bytes"
	"math"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// keepalive pings a quiet connection, and ends one that does not answer.
// paho's own would wake an idle gateway every 5 s to look at the time.
type keepalive struct {
	// timeout is how long an answer may take. A ping goes out after three
	// times as much silence in either direction.
	timeout time.Duration
	began   time.Time
	// sent and heard are when bytes last passed, counted from began.
	sent, heard atomic.Int64
	// handling is set while a message is handled, as an answer may wait unread behind it.
	handling atomic.Bool
}

func (k *keepalive) interval() time.Duration { return 3 * k.timeout }

func (k *keepalive) note(last *atomic.Int64) { last.Store(int64(time.Since(k.began))) }

// announce puts the interval into paho's CONNECT, which has none.
func (k *keepalive) announce(packet []byte) ([]byte, error) {
	parsed, err := packets.ReadPacket(bytes.NewReader(packet))
	if err != nil {
		return nil, err
	}
	parsed.(*packets.ConnectPacket).Keepalive = uint16(math.Ceil(k.interval().Seconds()))
	var announced bytes.Buffer
	err = parsed.Write(&announced)
	return announced.Bytes(), err
}

// watch runs until the connection is lost. Any bytes count as an answer, since
// the real one may be stuck behind a long message.
func (k *keepalive) watch(w *wire, lost <-chan struct{}) {
	sleep := func(d time.Duration) bool {
		select {
		case <-time.After(d):
			return true
		case <-lost:
			return false
		}
	}
	for {
		now := time.Since(k.began)
		if left := time.Duration(min(k.sent.Load(), k.heard.Load())) + k.interval() - now; left > 0 {
			if !sleep(left) {
				return
			}
			continue
		}
		if _, err := w.Write([]byte{packets.Pingreq << 4, 0}); err != nil {
			w.Close()
			return
		}
		if !sleep(k.timeout) {
			return
		}
		if !k.handling.Load() && time.Duration(k.heard.Load()) < now {
			w.giveUp()
			return
		}
	}
}
