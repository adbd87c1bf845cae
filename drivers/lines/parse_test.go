package lines

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestNumber(t *testing.T) {
	for text, want := range map[string]float64{"21.50": 21.5, "-3": -3, "+.5": 0.5, "1.2e3": 1200, "007": 7} {
		if got, err := parseNumber(text); got != want || err != nil {
			t.Errorf("parseNumber(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "nan", "NAN", "inf", "+Inf", "ovf", "21,5", "1e999", "0x1p4", "1_0", "21.5C", "-"} {
		if got, err := parseNumber(text); err == nil {
			t.Errorf("parseNumber(%q) = %v", text, got)
		}
	}
}

func TestPairs(t *testing.T) {
	for line, want := range map[string]string{
		"co2=612 t=21.5":               "[{co2 612} {t 21.5}]",
		"co2:612,t:21.5":               "[{co2 612} {t 21.5}]",
		"co2 = 612 ppm;\tt : -1.5 °C":  "[{co2 612} {t -1.5}]",
		"co2= t=21,5":                  "[{co2 } {t 21,5}]",
		"co2=1 250":                    "[]",
		"Waiting for co2: 3":           "[]",
		"co2: 3 retries left":          "[]",
		"2026-03-02T09:15:00,612,21.5": "[]",
	} {
		if got := fmt.Sprint(parsePairs(line)); got != want {
			t.Errorf("parsePairs(%q) = %s, want %s", line, got, want)
		}
	}
}

func FuzzNumber(f *testing.F) {
	f.Add("21.5")
	f.Add("1e400")
	f.Fuzz(func(t *testing.T, text string) {
		if number, err := parseNumber(text); err == nil && (math.IsNaN(number) || math.IsInf(number, 0)) {
			t.Errorf("parseNumber(%q) = %v", text, number)
		}
	})
}

func FuzzSplitIgnoresHowInputArrives(f *testing.F) {
	f.Add([]byte("50\r\n1250\r\n\n 7 \r8"), 3)
	f.Add(append(bytes.Repeat([]byte("9"), maxLength+1), "\n1\n"...), maxLength)
	f.Fuzz(func(t *testing.T, input []byte, cut int) {
		cut = min(max(cut, 0), len(input))
		var whole, pieces splitter
		want := whole.Split(input)
		if got := append(pieces.Split(input[:cut]), pieces.Split(input[cut:])...); !slices.Equal(got, want) {
			t.Errorf("cut at %d: %v, want %v", cut, got, want)
		}
		if len(whole.pending) > maxLength {
			t.Errorf("holds %d bytes", len(whole.pending))
		}
	})
}

func TestWordsReachTheGateway(t *testing.T) {
	both := []string{"door", "pir"}
	for _, tc := range []struct {
		columns     []string
		input, want string
	}{
		{nil, "door=open pir=OFF", `"open" 0 true, "OFF" 0 true, `},
		{nil, "door: closed, pir: 1", `"closed" 0 true, "" 1 false, `},
		{nil, "door=nan pir=true", `"" 0 true, "true" 0 true, `},
		{nil, `{"door":"half open","pir":true}`, `"half open" 0 true, "true" 1 false, `},
		{nil, `{"door":null,"pir":false}`, `"" 0 true, "false" 0 false, `},
		{nil, "door,pir\nopen,on", `"open" 0 true, "on" 0 true, `},
		{both, "open;0", `"open" 0 true, "" 0 false, `},
		{both, "open,on,", `"open" 0 true, "on" 0 true, `},
		{both, "Hello, dear world\nReady\nBooting,wait", ""},
	} {
		d, got := decoder{wanted: both, columns: tc.columns}, ""
		for _, line := range new(splitter).Split([]byte("\n" + tc.input + "\n")) {
			values, _ := d.decode(line)
			for _, v := range values {
				got += fmt.Sprintf("%q %v %t, ", v.Word, v.Number, v.Err != nil)
			}
		}
		if got != tc.want {
			t.Errorf("%s gave %s; want %s", tc.input, got, tc.want)
		}
	}
}
