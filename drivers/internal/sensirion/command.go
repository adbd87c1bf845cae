// Package sensirion is what Sensirion's I2C chips have in common: commands,
// 16-bit words that each carry a CRC, and how the CO2 sensors are sampled.
//
// No word is returned from a reply in which any CRC fails. The CRC has eight
// bits, so one in 256 heavily damaged words passes.
package sensirion

import (
	"encoding/binary"
	"errors"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
)

// wordSize is two bytes and their CRC.
const wordSize = 3

// Command is one line of a datasheet's command table.
type Command struct {
	Code uint16
	// OneByte is for the SHT4x, whose codes are that short.
	OneByte bool
	// Wait is how long the chip is busy with the command.
	Wait time.Duration
	// Words is the length of the reply.
	Words int
}

// The two SHT families share addresses and framing, and these commands tell them
// apart. Ask for SHT4xSerial first: an SHT3x ignores it, whereas SHT3x commands
// upset an SHT4x.
var (
	SHT4xSerial = Command{Code: 0x89, OneByte: true, Wait: 10 * time.Millisecond, Words: 2}
	SHT3xStatus = Command{Code: 0xF32D, Wait: 10 * time.Millisecond, Words: 1}
)

// Send issues the command and waits until the chip is done with it.
func (c Command) Send(chip *i2cbus.Session, arguments ...uint16) {
	chip.Write(c.encode(arguments)...)
	chip.Sleep(c.Wait)
}

// TrySend is Send for a command that a healthy chip may not acknowledge.
func (c Command) TrySend(chip *i2cbus.Session) {
	if chip.Err != nil {
		return
	}
	chip.Write(c.encode(nil)...)
	if errors.Is(chip.Err, i2cbus.ErrNoAnswer) {
		chip.Err = nil
	}
	chip.Sleep(c.Wait)
}

// Ask issues the command and fetches its reply, in a transfer of its own
// because these chips take no repeated start.
func (c Command) Ask(chip *i2cbus.Session, arguments ...uint16) []uint16 {
	c.Send(chip, arguments...)
	return ReadWords(chip, c.Words)
}

// Identifies returns a scan's test for a chip that answers this command with a
// good CRC. The command must change nothing.
func (c Command) Identifies(driver, model string) func(*i2cbus.Session) drivers.Finding {
	return func(chip *i2cbus.Session) drivers.Finding {
		c.Ask(chip)
		return drivers.Finding{Driver: driver, Note: "Sensirion " + model}
	}
}

// ReadWords fetches and checks count words. They are zeros if that fails.
func ReadWords(chip *i2cbus.Session, count int) []uint16 {
	if words, ok := decode(chip.Read(count * wordSize)); ok {
		return words
	}
	chip.Failf("%w from %s; shorten the cable or lower the bus speed, "+
		"and run `roomgate scan` to see which chip it is", i2cbus.ErrChecksum, chip)
	return make([]uint16, count)
}

// IsGlitch reports whether err is the chip's doing and not the bus's, so that
// another try may succeed.
func IsGlitch(err error) bool {
	return errors.Is(err, i2cbus.ErrNoAnswer) || errors.Is(err, i2cbus.ErrChecksum)
}

func (c Command) encode(arguments []uint16) []byte {
	data := binary.BigEndian.AppendUint16(nil, c.Code)
	if c.OneByte {
		data = data[1:]
	}
	for _, word := range arguments {
		data = append(binary.BigEndian.AppendUint16(data, word), crc(word))
	}
	return data
}

func decode(data []byte) (words []uint16, ok bool) {
	for ; len(data) >= wordSize; data = data[wordSize:] {
		word := binary.BigEndian.Uint16(data)
		if crc(word) != data[2] {
			return nil, false
		}
		words = append(words, word)
	}
	return words, len(data) == 0
}

// crc is CRC-8 with polynomial 0x31 and initial value 0xFF.
func crc(word uint16) byte {
	word ^= 0xFF00
	for range 16 {
		word = word<<1 ^ 0x3100*(word>>15)
	}
	return byte(word >> 8)
}
