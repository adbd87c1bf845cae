package mqtt

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

func TestKeepalive(t *testing.T) {
	for name, tc := range map[string]struct {
		// The broker answers so many pings, and sends a byte each second until talks.
		answers int
		talks   time.Duration
		// handling is how long a message is being handled.
		handling time.Duration
		want     string
	}{
		"silence":               {0, 0, 0, "keepalive 30, ping 30s, lost 40s"},
		"two answers":           {2, 0, 0, "keepalive 30, ping 30s, ping 1m0s, ping 1m30s, lost 1m40s"},
		"only the broker talks": {0, 65 * time.Second, 0, "keepalive 30, ping 30s, ping 1m0s, ping 1m30s, lost 1m40s"},
		"a slow handler":        {0, 0, 55 * time.Second, "keepalive 30, ping 30s, ping 40s, ping 50s, lost 1m0s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			socket := newSocket(ours, timeout)
			w, began, lost := newWire(socket, socket, Session{}), time.Now(), make(chan struct{})
			var events []string
			heard := make(chan struct{})
			go func() {
				defer close(heard)
				for packet, err := packets.ReadPacket(theirs); err == nil; packet, err = packets.ReadPacket(theirs) {
					if hello, ok := packet.(*packets.ConnectPacket); ok {
						events = append(events, fmt.Sprint("keepalive ", hello.Keepalive))
						continue
					}
					events = append(events, fmt.Sprint("ping ", time.Since(began)))
					if len(events) <= 1+tc.answers {
						_ = packets.NewControlPacket(packets.Pingresp).Write(theirs)
					}
				}
			}()
			go func() {
				for data := []byte{packets.Publish << 4, 127}; time.Since(began) < tc.talks; data = []byte{0} {
					_, _ = theirs.Write(data)
					time.Sleep(time.Second)
				}
			}()
			if err := packets.NewControlPacket(packets.Connect).Write(w); err != nil {
				t.Fatal(err)
			}
			socket.keepalive.handling.Store(true)
			time.AfterFunc(tc.handling, func() { socket.keepalive.handling.Store(false) })
			go socket.keepalive.watch(w, lost)
			var err error
			for err == nil {
				_, err = w.Read(make([]byte, 8))
			}
			close(lost)
			<-heard
			if got := strings.Join(events, ", ") + fmt.Sprint(", lost ", time.Since(began)); got != tc.want || !w.stuck.Load() {
				t.Errorf("%s: %s with %v, want %s", name, got, err, tc.want)
			}
		})
	}
}
