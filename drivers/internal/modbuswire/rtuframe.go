package modbuswire

import (
	"bytes"
	"encoding/binary"
)

// rtuOverhead is the unit before a frame's function and the CRC after its data.
const rtuOverhead = 3

func crc16(data []byte) uint16 {
	crc := uint16(0xFFFF)
	for _, b := range data {
		crc ^= uint16(b)
		for range 8 {
			crc = crc>>1 ^ 0xA001*(crc&1)
		}
	}
	return crc
}

func rtuFrame(unit Unit, r request) []byte {
	frame := r.appendTo([]byte{byte(unit)})
	return binary.LittleEndian.AppendUint16(frame, crc16(frame))
}

// findReply returns the function and data of the first frame in input that
// answers r, or nil. Noise and other units' frames may lie around it.
func findReply(input []byte, unit Unit, r request) []byte {
	for ; len(input) > 1; input = input[1:] {
		size := r.replySizeAfter(input[1:])
		if input[0] != byte(unit) || len(input) < size+rtuOverhead {
			continue
		}
		// A frame's CRC, run over the CRC too, comes to zero.
		if reply := input[1 : 1+size]; r.isAnsweredBy(reply) && crc16(input[:size+rtuOverhead]) == 0 {
			return reply
		}
	}
	return nil
}

// skipEcho returns what follows the adapter's copy of sent. If there is none,
// it returns all of input but an end that may yet grow into one: for a few
// addresses, the start of an echo is by chance a valid reply.
func skipEcho(input, sent []byte) (rest []byte, echoed bool) {
	if _, after, found := bytes.Cut(input, sent); found {
		return after, true
	}
	return bytes.TrimSuffix(input, sent[:len(sent)-1]), false
}
