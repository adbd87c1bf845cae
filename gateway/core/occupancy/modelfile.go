package occupancy

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"

	"roomgate/gateway/core/occupancy/forest"
	"roomgate/gateway/model/record"
)

// The layout of a model file is in docs/development/estimators.md.
const (
	magic         = "roomgate model\n"
	formatVersion = 1
	headerSize    = len(magic) + 2 + 2 // with the version and the length of the Info
	checksumSize  = 4

	// MaxModelSize is the most bytes in a model file.
	MaxModelSize = 1 << 20
)

var (
	errNotAModel = errors.New(`not a roomgate model; make one with "roomgate train"`)
	errTooLarge  = fmt.Errorf(`larger than the %d bytes that a model can be; make one with "roomgate train"`, MaxModelSize)
)

func damaged(how error) error {
	return fmt.Errorf("the model is damaged (%w); copy it again, or train it again", how)
}

// Encode returns the model's file.
func (m *Model) Encode() []byte {
	info, _ := json.Marshal(m.info) // Its numbers are finite and its times in range.
	b := binary.LittleEndian.AppendUint16([]byte(magic), formatVersion)
	b = binary.LittleEndian.AppendUint16(b, uint16(len(info)))
	b = m.forest.Append(append(b, info...))
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// Load reads a model file. Its errors name the path.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxModelSize+1))
	if err != nil {
		return nil, err
	}
	m, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Model, error) {
	if err := checkEnvelope(data); err != nil {
		return nil, err
	}
	infoSize := int(binary.LittleEndian.Uint16(data[headerSize-2:]))
	m, err := decodeBody(data[headerSize:len(data)-checksumSize], infoSize)
	if err != nil {
		return nil, damaged(err)
	}
	return m, nil
}

func checkEnvelope(data []byte) error {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return errNotAModel
	}
	if len(data) < headerSize+checksumSize {
		return damaged(errors.New("it is cut short"))
	}
	// The version goes first, as a later one may change the limit and the checksum.
	version := binary.LittleEndian.Uint16(data[len(magic):])
	if version > formatVersion {
		return fmt.Errorf("the model has format %d, and this roomgate reads up to format %d; upgrade roomgate, or train the model again with this one",
			version, formatVersion)
	}
	if len(data) > MaxModelSize {
		return errTooLarge
	}
	end := len(data) - checksumSize
	if version == 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return damaged(errors.New("its checksum is wrong"))
	}
	return nil
}

func decodeBody(body []byte, infoSize int) (*Model, error) {
	m := &Model{}
	if infoSize > len(body) || json.Unmarshal(body[:infoSize], &m.info) != nil || !m.info.valid() {
		return nil, errors.New("its description is malformed")
	}
	var err error
	if m.forest, err = forest.Decode(body[infoSize:]); err != nil {
		return nil, err
	}
	h, f := newHistory(record.Room{}, m.Quantities()), features{inputs: m.info.Inputs}
	f.compute(&h, 0)
	if len(f.values) != m.forest.Features() {
		return nil, errors.New("its trees do not match its inputs")
	}
	return m, nil
}

func (i *Info) valid() bool {
	var previous record.Quantity
	for _, input := range i.Inputs {
		if !canBeInput(input.Quantity) || input.Quantity <= previous || math.Abs(input.Typical) > maxMagnitude {
			return false
		}
		previous = input.Quantity
	}
	return len(i.Inputs) > 0 && len(i.Inputs) <= maxInputs && i.Interval > 0 && i.Report != nil
}
