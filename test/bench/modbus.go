package main

import (
	"encoding/binary"
	"io"
	"math"
	"net"
	"time"
)

// answerTime is about that of a device behind a Modbus gateway on a fast trunk.
const answerTime = 5 * time.Millisecond

// answerModbus stands in for a job's sensors on Modbus TCP. Each has an address
// of its own, with the value of the present slot in tenths.
func (j job) answerModbus(conn net.Conn) {
	defer conn.Close()
	// A transaction id, the protocol, a length, the address, the function, the register and a count.
	var request [12]byte
	for {
		if _, err := io.ReadFull(conn, request[:]); err != nil {
			return
		}
		time.Sleep(answerTime)
		r := j.reading(int(request[6]) - 1)
		r.slot = max(int(time.Since(j.first).Round(j.interval)/j.interval), 0)
		answer := []byte{request[0], request[1], 0, 0, 0, 5, request[6], request[7], 2}
		if _, err := conn.Write(binary.BigEndian.AppendUint16(answer, uint16(math.Round(r.value()*10)))); err != nil {
			return
		}
	}
}
