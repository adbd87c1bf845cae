package freshair

import (
	"strings"
	"testing"
)

func TestOnlyOutdoorAirIsAReference(t *testing.T) {
	for ppm, want := range map[int]bool{349: false, 350: true, 450: true, 451: false} {
		if err := Check("S8", ppm); (err == nil) != want {
			t.Errorf("Check(%d) = %v", ppm, err)
		}
	}
}

func TestTheOutcomeNamesTheOffsetIfOneIsNeeded(t *testing.T) {
	if exact, off := Outcome("S8", 400, 544), Outcome("S8", 420, 544); strings.Contains(exact, "offset") || !strings.Contains(off, "offset = 20") {
		t.Errorf("at 400 ppm: %s\nat 420 ppm: %s", exact, off)
	}
}
