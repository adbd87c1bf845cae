package modbuswire

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialtest"
)

func TestPublishedFrames(t *testing.T) {
	if crc := crc16([]byte("123456789")); crc != 0x4B37 {
		t.Errorf("check value %04X", crc)
	}
	for want, frame := range map[string][]byte{
		"11 03 00 6B 00 03 76 87":             rtuFrame(17, request{3, 0x6B, 3}),
		"01 04 00 00 00 2A 71 D5":             rtuFrame(1, request{4, 0, 42}),
		"FE 04 00 03 00 01 D5 C5":             rtuFrame(0xFE, request{4, 3, 1}),
		"00 09 00 00 00 06 01 03 00 00 00 28": tcpFrame(9, 1, request{3, 0, 40}),
	} {
		if got := fmt.Sprintf("% X", frame); got != want {
			t.Errorf("built %s, want %s", got, want)
		}
	}
	for text, r := range map[string]request{
		"11 03 06 AE 41 56 52 43 40 49 AD":                         {3, 0x6B, 3},
		"01 03 0E 01 93 00 00 00 02 00 00 00 00 08 BD 0C EC A4 EF": {3, 0, 7},
		"01 03 02 FF 9C F9 DD":                                     {3, 0, 1},
		"FE 04 02 01 90 AC D8":                                     {4, 3, 1},
		"01 83 02 C0 F1":                                           {3, 0, 1},
	} {
		frame := drivertest.Hex(text)
		unit := Unit(frame[0])
		if reply := findReply(frame, unit, r); !bytes.Equal(reply, frame[1:len(frame)-2]) {
			t.Errorf("found % X in %s", reply, text)
		}
		for bit := range 8 * len(frame) {
			damaged := bytes.Clone(frame)
			damaged[bit/8] ^= 1 << (bit % 8)
			if findReply(damaged, unit, r) != nil {
				t.Errorf("took % X for a reply", damaged)
			}
		}
	}
}

func TestTCPRepliesThatDoNotFit(t *testing.T) {
	for _, input := range [][]byte{
		[]byte("HTTP/1.1 400 Bad Request\r\n"),
		drivertest.Hex("01 03 02 FF 9C F9 DD"),
		drivertest.Hex("00 00 00 00 00 05 01 03 02 00 01"),
		drivertest.Hex("00 01 00 00 00 05 01 04 02 00 01"),
		drivertest.Hex("00 01 00 00 00 05 01 03 04 00 01"),
		drivertest.Hex("00 01 00 00 00 07 01 03 04 00 01 00 02"),
	} {
		if reply, err := readTCPReply(bytes.NewReader(input), 1, request{3, 0, 1}); !errors.Is(err, ErrGarbled) {
			t.Errorf("% X gave % X, %v", input, reply, err)
		}
	}
}

func FuzzRTUReply(f *testing.F) {
	f.Add(drivertest.Hex("01 03 02 FF 9C F9 DD"), byte(0))
	f.Add(drivertest.Hex("01 03 00 00 00 01 84 0A 01 83 02 C0 F1"), byte(0))
	f.Fuzz(func(t *testing.T, noise []byte, count byte) {
		r := request{3, 0, uint16(count%MaxRegisters + 1)}
		rest, _ := skipEcho(noise, rtuFrame(1, r))
		if reply := findReply(rest, 1, r); reply != nil && !bytes.Contains(noise, serialtest.WithCRC(append([]byte{1}, reply...))) {
			t.Errorf("% X is no frame of the input", reply)
		}
		valid := serialtest.WithCRC(append([]byte{1, 3, byte(2 * r.argument)}, make([]byte, 2*r.argument)...))
		if findReply(append(bytes.Clone(noise), valid...), 1, r) == nil {
			t.Errorf("lost the reply behind % X", noise)
		}
	})
}

func FuzzTCPReply(f *testing.F) {
	f.Add(drivertest.Hex("00 08 00 00 00 03 01 83 02 00 09 00 00 00 05 01 03 02 FF 9C"))
	f.Fuzz(func(t *testing.T, input []byte) {
		reply, err := readTCPReply(bytes.NewReader(input), 9, request{3, 0, 1})
		if err != nil {
			return
		}
		isValue := len(reply) == 4 && reply[0] == 3 && reply[1] == 2
		isException := len(reply) == 2 && reply[0] == 0x83
		if !isValue && !isException || !bytes.Contains(input, []byte{0, 9, 0, 0}) {
			t.Errorf("took % X for a reply", reply)
		}
	})
}
