package modbus

import (
	"math"
	"testing"

	"roomgate/drivers/internal/drivertest"
)

func decode(t *testing.T, dataType, order string, data []byte) (float64, error) {
	f, ok := readField(read("input:0", keys{"type": dataType, "order": order}))
	if !ok {
		t.Fatalf("%s in order %s was rejected", dataType, order)
	}
	return f.decode(data)
}

func TestTypesAndOrders(t *testing.T) {
	for _, tc := range []struct {
		dataType string
		want     float64
		byOrder  map[string]string
	}{
		{"float32", 123456, map[string]string{"ABCD": "47F12000", "CDAB": "200047F1", "BADC": "F1470020", "DCBA": "0020F147"}},
		{"float32", 21.7, map[string]string{"ABCD": "41AD999A", "CDAB": "999A41AD", "BADC": "AD419A99", "DCBA": "9A99AD41"}},
		{"int32", -123456, map[string]string{"ABCD": "FFFE1DC0", "CDAB": "1DC0FFFE", "BADC": "FEFFC01D", "DCBA": "C01DFEFF"}},
		{"uint32", 1<<32 - 123456, map[string]string{"ABCD": "FFFE1DC0", "cdab": "1DC0FFFE", "BADC": "FEFFC01D", "DCBA": "C01DFEFF"}},
		{"uint16", 44609, map[string]string{"ABCD": "AE41", "CDAB": "AE41", "BADC": "41AE", "DCBA": "41AE", "AB": "AE41", "BA": "41AE"}},
		{"int16", -20927, map[string]string{"AB": "AE41", "BA": "41AE"}},
		{"int16", -100, map[string]string{"AB": "FF9C"}},
		{"uint16", 65516, map[string]string{"AB": "FFEC"}},
		{"float32", 0, map[string]string{"ABCD": "00000000"}},
		{"float32", 7e-45, map[string]string{"ABCD": "00000005"}}, // a filter that has run down
	} {
		for order, data := range tc.byOrder {
			if got, err := decode(t, tc.dataType, order, drivertest.Hex(data)); got != tc.want || err != nil {
				t.Errorf("%s %s %s = %v, %v; want %v", tc.dataType, order, data, got, err, tc.want)
			}
		}
	}
}

func TestFloatsThatAreNoReading(t *testing.T) {
	for data, want := range map[string]string{
		"7FC00000": "holds no number",
		"FF800000": "holds no number",
		"999A41AD": `reads -1.6e-23, but 21.7 with order = "CDAB"`,
		"00004419": `but 612 with order = "CDAB"`,
	} {
		_, err := decode(t, "float32", "ABCD", drivertest.Hex(data))
		drivertest.WantError(t, err, want)
	}
}

func FuzzFloatKeepsItsBits(f *testing.F) {
	f.Add(uint32(0x41AD999A))
	f.Fuzz(func(t *testing.T, bits uint32) {
		got, err := decode(t, "float32", "DCBA", []byte{byte(bits), byte(bits >> 8), byte(bits >> 16), byte(bits >> 24)})
		want := float64(math.Float32frombits(bits))
		if err == nil && !(math.Abs(got-want) <= math.Abs(want)/(1<<23)+1e-45) {
			t.Errorf("%08X = %v, want %v", bits, got, want)
		}
	})
}

func TestTemperatureIsSignedByDefault(t *testing.T) {
	for signed, want := range map[bool]float64{true: -20, false: 65516} {
		r := read("input:0", nil)
		r.Signed = signed
		f, _ := readField(r)
		if got, err := f.decode(drivertest.Hex("FFEC")); got != want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}
