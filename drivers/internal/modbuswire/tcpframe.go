package modbuswire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	tcpHeaderSize = 7 // transaction, protocol, length, unit
	// maxTCPInput has room for the longest frame, and for three that are left over.
	maxTCPInput = 4 * 260
)

var errCutShort = errors.New("the reply breaks off")

func tcpFrame(transaction uint16, unit Unit, r request) []byte {
	frame := binary.BigEndian.AppendUint16(nil, transaction)
	return r.appendTo(append(frame, 0, 0, 0, 6, byte(unit)))
}

// readTCPReply returns the function and data of the reply in this transaction.
// Some devices get the length field wrong, so the request says how long the reply
// is. What comes before it is skipped: another transaction's, or the last one's padding.
func readTCPReply(conn io.Reader, transaction uint16, r request) ([]byte, error) {
	start := tcpFrame(transaction, 0, r)[:4]
	input := make([]byte, 0, maxTCPInput)
	for {
		n, err := conn.Read(input[len(input):cap(input)])
		input = input[:len(input)+n]
		reply, found, misfit := findTCPReply(input, start, r)
		switch {
		case reply != nil:
			return reply, nil
		case misfit:
			return nil, fmt.Errorf("%w: the reply does not fit the request", ErrGarbled)
		case err == nil && len(input) < cap(input):
		case found:
			return nil, errCutShort
		case len(input) < tcpHeaderSize:
			return nil, err
		case input[2] == 0 && input[3] == 0:
			return nil, fmt.Errorf("%w: the reply lacks the request's transaction number", ErrGarbled)
		default:
			return nil, fmt.Errorf("%w: the reply is not Modbus TCP", ErrGarbled)
		}
	}
}

// findTCPReply looks behind each start of a header, as padding or data can look like one.
// It reports a misfit if input begins with a header whose reply is another request's.
func findTCPReply(input, start []byte, r request) (reply []byte, found, misfit bool) {
	for at := range input {
		if !bytes.HasPrefix(input[at:], start) {
			continue
		}
		found = true
		reply = input[min(at+tcpHeaderSize, len(input)):]
		size := r.replySizeAfter(reply)
		if len(reply) >= size && r.isAnsweredBy(reply[:size]) {
			return reply[:size], true, false
		}
		misfit = misfit || at == 0 && len(reply) >= size
	}
	return nil, found, misfit
}
