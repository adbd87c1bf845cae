package main

import (
	"strings"
	"testing"

	"roomgate/gateway/input/commission"
)

func TestANoteStaysAComment(t *testing.T) {
	var got strings.Builder
	writeFindings(&got, []commission.Found{{Note: "a stranger\nwith two lines"}, {Note: "a room", TOML: "[[room]]\n"}})
	if want := "# a stranger\\nwith two lines\n\n# a room\n[[room]]\n"; got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
}
