package sensirion

import (
	"bytes"
	"slices"
	"testing"

	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cmodel"
)

var vectors = map[string][]uint16{
	"BE EF 92":                   {0xBEEF},
	"00 00 81":                   {0},
	"FF FF AC":                   {0xFFFF},
	"80 00 A2":                   {0x8000},
	"80 06 04":                   {0x8006},
	"04 41 0E":                   {0x0441},
	"0D 20 47 61 01 11":          {0x0D20, 0x6101},
	"F8 96 31 9F 07 C2 3B BE 89": {273325796834238 >> 32, 273325796834238 >> 16 & 0xFFFF, 273325796834238 & 0xFFFF},
}

func TestDecode(t *testing.T) {
	for text, want := range vectors {
		data := drivertest.Hex(text)
		if got, ok := decode(data); !ok || !slices.Equal(got, want) {
			t.Errorf("decode(%s) = %X, %t; want %X", text, got, ok, want)
		}
		for bit := range 8 * len(data) {
			damaged := slices.Clone(data)
			damaged[bit/8] ^= 1 << (bit % 8)
			if _, ok := decode(damaged); ok {
				t.Errorf("% X passed", damaged)
			}
		}
	}
}

// FuzzDecode holds the CRC against the models' own.
func FuzzDecode(f *testing.F) {
	for text := range vectors {
		f.Add(drivertest.Hex(text))
	}
	f.Add([]byte{0xBE, 0xEF})
	f.Fuzz(func(t *testing.T, data []byte) {
		var want []uint16
		for i := 0; i+1 < len(data); i += wordSize {
			want = append(want, uint16(data[i])<<8|uint16(data[i+1]))
		}
		valid := i2cmodel.Words(want...)
		if got, ok := decode(data); ok != bytes.Equal(data, valid) || ok && !slices.Equal(got, want) {
			t.Errorf("decode(% X) = %X, %t", data, got, ok)
		}
		if got := (Command{}).encode(want)[2:]; !bytes.Equal(got, valid) {
			t.Errorf("encode(%X) = % X, want % X", want, got, valid)
		}
	})
}
