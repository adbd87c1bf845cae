package modbuswire

import (
	"encoding/binary"
	"fmt"
	"io"
)

const (
	tcpHeaderSize = 7 // transaction, protocol, length, unit
	maxTCPFrame   = 260
)

func tcpFrame(transaction uint16, unit Unit, r request) []byte {
	frame := binary.BigEndian.AppendUint16(nil, transaction)
	return r.appendTo(append(frame, 0, 0, 0, 6, byte(unit)))
}

// readTCPReply returns the function and data of the reply in this transaction,
// and skips the replies in others.
func readTCPReply(input io.Reader, transaction uint16, r request) ([]byte, error) {
	for {
		var header [tcpHeaderSize]byte
		if _, err := io.ReadFull(input, header[:]); err != nil {
			return nil, err
		}
		size := int(binary.BigEndian.Uint16(header[4:])) - 1 // The length counts the unit.
		if binary.BigEndian.Uint16(header[2:]) != 0 || size < 2 || size > maxTCPFrame-tcpHeaderSize {
			return nil, fmt.Errorf("%w: the reply is not Modbus TCP", ErrGarbled)
		}
		reply := make([]byte, size)
		if _, err := io.ReadFull(input, reply); err != nil {
			return nil, err
		}
		if binary.BigEndian.Uint16(header[:]) != transaction {
			continue
		}
		if !r.isAnsweredBy(reply) {
			return nil, fmt.Errorf("%w: the reply does not fit the request", ErrGarbled)
		}
		return reply, nil
	}
}
