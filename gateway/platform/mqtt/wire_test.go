package mqtt

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"testing"
	"testing/iotest"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// Whatever a broker sends, paho gets no packet over the limit, however the bytes arrive.
func FuzzWire(f *testing.F) {
	const limit = 8
	f.Add([]byte("\x30\x05\x00\x01tab\xd0\x00\x40\x02\x00\x07"))
	f.Add([]byte("\x32\x0c\x00\x01t\x00\x07too long\x40\x02\x00\x07"))
	f.Add([]byte("HTTP/1.1 400 Bad Request\r\n"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		handedOn := func(from io.Reader) []byte {
			got, _ := io.ReadAll(&wire{in: bufio.NewReader(from), maxPacket: limit})
			return got
		}
		got := handedOn(bytes.NewReader(sent))
		if slowly := handedOn(iotest.OneByteReader(bytes.NewReader(sent))); !bytes.Equal(got, slowly) {
			t.Fatalf("%x at once, and %x byte by byte", got, slowly)
		}
		for rest := got; len(rest) > 0; {
			length, size := binary.Uvarint(rest[1:])
			if size <= 0 || length > limit || rest[0]>>4 == packets.Pingresp {
				t.Fatalf("paho gets %x", rest)
			}
			rest = rest[min(1+size+int(length), len(rest)):]
		}
	})
}
