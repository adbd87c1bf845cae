package sink

import "testing"

func TestJSONLine(t *testing.T) {
	got := string(JSONLine([]byte("{\r\n\t\"a\": \"é\\n\u009b2J\x7f\", \"b\":1.50\n}")))
	if want := `{ "a": "é\n\u009b2J\u007f", "b":1.50}` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
