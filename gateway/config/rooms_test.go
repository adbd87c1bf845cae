package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestSizeOfARoom(t *testing.T) {
	for keys, want := range map[string]string{
		``:                                     "150 m3, 0 m2, 0 people, 0 m3/h, warns of 150 m3",
		`capacity = 250`:                       "1750 m3, 0 m2, 250 people, 0 m3/h, warns of 1750 m3",
		`area = 80|capacity = 30`:              "240 m3, 80 m2, 30 people, 0 m3/h",
		`area = "1000 ft2"`:                    "279 m3, 93 m2, 0 people, 0 m3/h",
		`area = "80 m²"|volume = 400`:          "400 m3, 80 m2, 0 people, 0 m3/h",
		`volume = 90|max_air_flow = "250 L/s"`: "90 m3, 0 m2, 0 people, 900 m3/h",
	} {
		c, err := Parse("a.toml", []byte(strings.ReplaceAll(`[[room]]|id = "lab"|`+keys, "|", "\n")), fakes)
		if err != nil {
			t.Fatalf("%s: %v", keys, err)
		}
		r := c.Rooms[0]
		got := fmt.Sprintf("%.0f m3, %.0f m2, %d people, %.0f m3/h", r.Volume, r.Area, r.Capacity, r.MaxAirFlow)
		if _, rest, warns := strings.Cut(fmt.Sprint(c.Warnings), "is estimated for "); warns {
			volume, _, _ := strings.Cut(rest, ";")
			got += ", warns of " + volume
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}
