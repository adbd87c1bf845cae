package occupancy

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

func loadBytes(t *testing.T, data []byte) (*Model, error) {
	path := filepath.Join(t.TempDir(), "room.model")
	check(t, os.WriteFile(path, data, 0o600))
	return Load(path)
}

func sealed(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clone(data), crc32.ChecksumIEEE(data))
}

func TestModelSurvivesItsFile(t *testing.T) {
	m, room, rows := classroomModel(), classroom.room(), patchyRows()
	loaded, err := loadBytes(t, m.Encode())
	check(t, err)
	if !bytes.Equal(loaded.Encode(), m.Encode()) {
		t.Error("the loaded model encodes differently")
	}
	if !reflect.DeepEqual(follow(loaded.NewEstimator(room), rows), follow(m.NewEstimator(room), rows)) {
		t.Error("the loaded model estimates differently")
	}
}

func TestBadModelFiles(t *testing.T) {
	good := classroomModel().Encode()
	body := good[:len(good)-checksumSize]
	changed := func(at int, to byte) []byte { return slices.Concat(good[:at], []byte{to}, good[at+1:]) }
	for want, data := range map[string][]byte{
		"room.model: not a roomgate model": []byte("time,co2\n"),
		"not a roomgate model":             nil,
		"has format 2":                     changed(len(magic), 2),
		"it is cut short":                  good[:headerSize],
		"checksum is wrong":                changed(len(good)/2, ^good[len(good)/2]),
		"copy it again":                    good[:len(good)/2],
		"larger than the 1048576 bytes":    slices.Concat(good, make([]byte, MaxModelSize)),
		"trees are malformed":              sealed(body[:len(body)-1]),
		"description is malformed":         sealed(bytes.Replace(body, []byte(`"air_flow"`), []byte(`  "people"`), 1)),
		"do not match its inputs":          sealed(bytes.Replace(body, []byte(`"co2"`), []byte(`"co3"`), 1)),
	} {
		_, err := loadBytes(t, data)
		wantError(t, err, want)
	}
}

func FuzzDecode(f *testing.F) {
	rows := office.rows()[90:114]
	m, err := Train(rows, Training{Room: office.room()})
	check(f, err)
	data := m.Encode()
	f.Add(data[:len(data)-checksumSize])
	f.Fuzz(func(t *testing.T, data []byte) {
		// With a right checksum, the fuzzer gets past it.
		if m, err := Decode(sealed(data)); err == nil {
			for _, e := range follow(m.NewEstimator(office.room()), rows[:3]) {
				if e.Occupancy.Model != "" {
					checkConsistent(t, e)
				}
			}
		}
	})
}
