package cell

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestNumbers(t *testing.T) {
	for text, want := range map[string]Number{
		"612": {Value: 612}, "+5": {Value: 5}, "-0.5": {Value: -0.5, Mark: '.'}, ",5": {Value: 0.5, Mark: ','},
		"1,234":     {Value: 1.234, Mark: ',', Ambiguous: true},
		"0.234":     {Value: 0.234, Mark: '.'},
		"1234.567":  {Value: 1234.567, Mark: '.'},
		"1,234.5":   {Value: 1234.5, Mark: '.'},
		"1.234,5":   {Value: 1234.5, Mark: ','},
		"1.234.567": {Value: 1234567, Mark: ','},
		"1'234":     {Value: 1234},
		"1 234,567": {Value: 1234.567, Mark: ','},
		"6,12E+02":  {Value: 612, Mark: ','},
		"3.5-":      {Value: -3.5, Mark: '.'},
		"(4)":       {Value: -4},
		"20 °C":     {Value: 20, Suffix: "°C"},
		"0x10":      {Value: 0, Suffix: "x10"},
	} {
		if got, ok := ParseNumber(text); !ok || got != want {
			t.Errorf("ParseNumber(%q) = %+v, %v, want %+v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "-", ".", "--5", "NaN", "Inf", "1e999", "1.2.3", "12 34", "1,23.5", "1234,567.8", "about 5", ">5000"} {
		if got, ok := ParseNumber(text); ok {
			t.Errorf("ParseNumber(%q) = %+v, want a refusal", text, got)
		}
	}
}

func TestParseNumberAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := strconv.FormatFloat(random.NormFloat64()*1000, 'f', random.IntN(11), 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := ParseNumber(text); !ok || got.Value != want {
			t.Fatalf("ParseNumber(%q) = %v, %v", text, got.Value, ok)
		}
	}
}

func instant(text string) (string, bool) {
	s, ok := ParseStamp(text)
	midnight, exists := s.Date.Midnight(DayFirst)
	return midnight.Add(s.Clock - s.Offset).UTC().Format("2006-01-02 15:04:05.999999999"), ok && s.HasDate && exists
}

func TestStamps(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-03-13 13:05:00": {
			"2024-03-13T13:05:00Z", "2024-03-13 13:05", "2024/3/13 13:05", "2024-03-13T18:35:00+05:30", "2024-03-13 08:05 -0500",
			"2024-03-13 14:05:00+01", "2024-03-13 14:05:00 +0100 CET", "2024-03-13T14:05+01:00[Europe/Berlin]", "2024-03-13 14:05 GMT+1",
			"20240313T130500Z", "20240313130500", "202403131305", "13.03.2024 13.05", "Mi, 13. März 2024 13:05 Uhr", "13-Mar-24 1:05:00 PM UTC",
			"March 13, 2024 1:05 p.m.", "13/03/24, 1:05pm", "2024-03-13 01:05:00 PM", "1710335100", "1710335100000", "1710335100000000000", "45364,5451388889",
		},
		"2024-03-13 13:05:00.25": {"2024-03-13T13:05:00.250Z", "2024-03-13 13:05:00,25", "1710335100.25", "1710335100250"},
		"2024-03-13 00:00:00":    {"2024-03-13", "20240313", "13/03/2024 12:00 AM", "2024-03-12 24:00:00", "2024-03-12 23:59:60", "20240312T235960", "45364"},
		"2024-03-13 12:30:00":    {"13/03/2024 12:30 PM"},
		"2069-03-13 00:00:00":    {"13/03/69"},
	} {
		for _, text := range texts {
			if got, ok := instant(text); !ok || got != want {
				t.Errorf("%q is %s, %v, want %s", text, got, ok, want)
			}
		}
	}
	for _, text := range []string{
		"", "612", "20.5", "13:05", "2024-03", "2023-02-29 10:00", "2024-03-13 24:01", "2024-03-13 13:60:00", "2024-03-13 13:5", "2024-03-13 13",
		"2024-03-13 13:05 AM", "2024-03-13T13:05:00+25:00", "2024-03-13T13:05:00Zx", "0001-01-01T00:00:00Z", "13/03/0024 10:00", "99999999999999999999999",
	} {
		if got, ok := instant(text); ok {
			t.Errorf("%q is %s, want a refusal", text, got)
		}
	}
}

func TestAColumnIsNotMisledByTheStampBefore(t *testing.T) {
	var column Column
	for _, text := range []string{"2024-3-1 9:00 PM", "2024-3-13 9:00 PM", "2024-3-13 9:00 AM", "2024-3-13", "9:00", "2024-3-13 9:00 x", "2024-3-13 9:00 x"} {
		want, wantOK := ParseStamp(text)
		if got, ok := column.ParseStamp(text); got != want || ok != wantOK {
			t.Errorf("%q is %+v, %v, want %+v, %v", text, got, ok, want, wantOK)
		}
	}
}
