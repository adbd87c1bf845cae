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

func damaged(how string) error {
	return fmt.Errorf("the model is damaged (%s); copy it again, or train it again", how)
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
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, errors.New(`not a roomgate model; make one with "roomgate train"`)
	}
	end := len(data) - checksumSize
	if end < headerSize {
		return nil, damaged("it is cut short")
	}
	version := binary.LittleEndian.Uint16(data[len(magic):])
	infoEnd := headerSize + int(binary.LittleEndian.Uint16(data[len(magic)+2:]))
	m := new(Model)
	switch {
	case version > formatVersion: // This goes first, as a later format may change the limit and the checksum.
		return nil, fmt.Errorf("the model has format %d, and this roomgate reads up to format %d; upgrade roomgate, or train the model again with this one",
			version, formatVersion)
	case len(data) > MaxModelSize:
		return nil, fmt.Errorf(`larger than the %d bytes that a model can be; make one with "roomgate train"`, MaxModelSize)
	case version == 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]):
		return nil, damaged("its checksum is wrong")
	case infoEnd > end || json.Unmarshal(data[headerSize:infoEnd], &m.info) != nil || !m.info.valid():
		return nil, damaged("its description is malformed")
	}
	var err error
	if m.forest, err = forest.Decode(data[infoEnd:end]); err != nil {
		return nil, damaged(err.Error())
	}
	e := m.NewEstimator(record.Room{})
	e.features.compute(&e.history, 0)
	if len(e.features.values) != m.forest.Features() {
		return nil, damaged("its trees do not match its inputs")
	}
	return m, nil
}

func (i *Info) valid() bool {
	var previous record.Quantity
	for _, input := range i.Inputs {
		if !record.ID(input.Quantity).Valid() || input.Quantity == record.People || input.Quantity <= previous || math.Abs(input.Typical) > maxMagnitude {
			return false
		}
		previous = input.Quantity
	}
	return len(i.Inputs) > 0 && len(i.Inputs) <= maxInputs && (i.Room == "" || i.Room.Valid()) && i.Interval > 0 && i.Report != nil
}
