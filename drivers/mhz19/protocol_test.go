package mhz19

import (
	"bytes"
	"testing"

	"roomgate/drivers/internal/drivertest"
)

func TestChecksumOfPublishedFrames(t *testing.T) {
	for _, text := range []string{
		"FF 01 86 00 00 00 00 00 79", "FF 01 79 A0 00 00 00 00 E6", "FF 01 79 00 00 00 00 00 86",
		"FF 01 87 00 00 00 00 00 78", "FF 01 88 07 D0 00 00 00 A0", "FF 01 99 00 00 00 07 D0 8F",
		"FF 01 99 00 00 00 13 88 CB", "FF 86 02 20 00 00 00 00 58", "FF 86 0D E5 3D 40 42 CF FA",
	} {
		if frame := drivertest.Hex(text); checksum(frame) != frame[8] {
			t.Errorf("checksum(%s) = %02X", text, checksum(frame))
		}
	}
}

func FuzzFindReply(f *testing.F) {
	valid := drivertest.Hex("FF 86 01 FF 3E 00 00 00 3C")
	f.Add(valid)
	f.Add(valid[:5])
	f.Add(drivertest.Hex("FF FF 86 02 20 00 00 00 00 59"))
	f.Fuzz(func(t *testing.T, noise []byte) {
		if reply := findReply(noise, commandRead); reply != nil {
			var sum byte
			for _, b := range reply[1:] {
				sum += b
			}
			if sum != 0 || !bytes.HasPrefix(reply, []byte{0xFF, 0x86}) {
				t.Errorf("took % X for a reply", reply)
			}
		}
		if findReply(append(bytes.Clone(noise), valid...), commandRead) == nil {
			t.Errorf("lost the reply behind % X", noise)
		}
	})
}
