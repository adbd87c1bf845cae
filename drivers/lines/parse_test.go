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
