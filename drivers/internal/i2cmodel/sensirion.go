package i2cmodel

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"
)

// Words encodes words with Sensirion's CRC after each.
func Words(words ...uint16) (data []byte) {
	for _, word := range words {
		pair := binary.BigEndian.AppendUint16(nil, word)
		crc := byte(0xFF)
		for _, b := range pair {
			crc ^= b
			for range 8 {
				crc = crc<<1 ^ 0x31*(crc>>7)
			}
		}
		data = append(append(data, pair...), crc)
	}
	return data
}

// executor is the part of a Sensirion chip that is deaf while it works on a
// command, and gives out each reply once.
type executor struct {
	busyUntil time.Time
	reply     []byte
}

func (e *executor) busy() bool { return time.Now().Before(e.busyUntil) }

// accept acknowledges a command.
func (e *executor) accept(takes time.Duration, reply []byte) bool {
	e.busyUntil, e.reply = time.Now().Add(takes), reply
	return true
}

func (e *executor) Read(into []byte) bool {
	if e.busy() || e.reply == nil {
		return false
	}
	copy(into, slices.Concat(e.reply, slices.Repeat([]byte{0xFF}, len(into))))
	e.reply = nil
	return true
}

// command is a two-byte code and at most one argument.
type command struct {
	code, argument uint16
	hasArgument    bool
}

// receive parses a command, unless the chip is busy or the bytes are malformed.
func (e *executor) receive(data []byte) (c command, ok bool) {
	if e.busy() || len(data) != 2 && len(data) != 5 {
		return c, false
	}
	c.code = binary.BigEndian.Uint16(data)
	if len(data) == 2 {
		return c, true
	}
	c.argument, c.hasArgument = binary.BigEndian.Uint16(data[2:]), true
	return c, bytes.Equal(data[2:], Words(c.argument))
}

// Pacer is the sample buffer of a CO2 sensor.
type Pacer struct {
	// Sample is the reply to each fetch, after those in Queued.
	Sample []byte
	Queued [][]byte
	// Measuring may be set beforehand, for a chip that an earlier run started.
	Measuring bool

	stalledAt, next time.Time
}

// Stall makes the chip finish no more samples until it is reset. One that it
// has finished stays in its buffer.
func (p *Pacer) Stall() { p.stalledAt = time.Now() }

func (p *Pacer) start(period time.Duration) { p.Measuring, p.next = true, time.Now().Add(period) }

func (p *Pacer) ready() bool {
	return p.Measuring && !time.Now().Before(p.next) && (p.stalledAt.IsZero() || p.next.Before(p.stalledAt))
}

func (p *Pacer) take(period time.Duration) []byte {
	if p.next.IsZero() {
		p.next = time.Now()
	}
	p.next = p.next.Add(time.Since(p.next).Truncate(period) + period)
	if len(p.Queued) == 0 {
		return p.Sample
	}
	sample := p.Queued[0]
	p.Queued = p.Queued[1:]
	return sample
}
