package xlsx

import "testing"

func TestANumberIsSpelledAsItsFormatMeans(t *testing.T) {
	for _, tc := range []struct {
		code, stored string
		from1904     bool
		want         string
	}{
		{"General", "0.30000000000000004", false, "0.3"},
		{"Standard", "45364", false, "45364"},
		{`0.0 "days"`, "45364", false, "45364"},
		{`[Red]0\h`, "612", false, "612"},
		{`0" %"`, "45", false, "45"},
		{"0.0%", "0.455", false, "45.5%"},
		{"dd.mm.yyyy", "45364", false, "2024-03-13"},
		{"dd.mm.yyyy", "43902", true, "2024-03-13"},
		{"[$-409]m/d/yy h:mm", "45364.541666666664", false, "2024-03-13 13:00:00"},
		{"hh:mm", "0.75", false, "18:00:00"},
		{"[h]:mm", "1", false, "24:00:00"},
		{"yyyy-mm-dd", "-3", false, "-3"},
	} {
		w := Workbook{From1904: tc.from1904}
		if got := w.spell(tc.stored, formatOf(tc.code)); got != tc.want {
			t.Errorf("%s as %s is %s, want %s", tc.stored, tc.code, got, tc.want)
		}
	}
}
