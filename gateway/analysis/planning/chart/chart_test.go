package chart

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"
	"testing"
)

var (
	plain = Axis{"<axis>", func(n float64) string { return fmt.Sprintf("%.3g", n) }}
	some  = Chart{Title: "a & b", X: plain, Y: plain, Top: 10, Lines: []Line{
		{"up", []Point{{0, 3}, {1, 0}, {10, 5}, {100, 10}}},
		{"down", []Point{{1, 10}, {10, 5}, {100, math.Inf(1)}}},
	}}
)

func TestText(t *testing.T) {
	lines := strings.Split(some.Text(), "\n")
	for i, want := range map[int]string{
		0: "a & b (u up, d down)", 1: "      10 |d" + strings.Repeat(" ", 58) + "u", 6: "       5 |" + strings.Repeat(" ", 30) + "*", 11: "       0 |u",
	} {
		if lines[i] != want {
			t.Errorf("line %d is %q, want %q", i, lines[i], want)
		}
	}
}

func TestSVG(t *testing.T) {
	out := some.SVG()
	var svg struct {
		Text  []string `xml:"text"`
		Lines []struct {
			Points string `xml:"points,attr"`
		} `xml:"polyline"`
	}
	if err := xml.Unmarshal([]byte(out), &svg); err != nil {
		t.Fatalf("%v in:\n%s", err, out)
	}
	if svg.Text[0] != "a & b" || svg.Text[1] != "<axis>" || fmt.Sprint(svg.Lines) != "[{80.0,370.0 380.0,220.0 680.0,70.0 } {80.0,70.0 380.0,220.0 }]" {
		t.Errorf("got %+v", svg)
	}
}
