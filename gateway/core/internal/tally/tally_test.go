package tally

import (
	"testing"
	"time"

	"roomgate/ordering"
)

func TestFollow(t *testing.T) {
	for _, tc := range []struct {
		name     string
		readings []float64
		want     float64
		falls    bool
	}{
		{"a reset", []float64{500, 510, 3}, 513, false},
		{"a wrap", []float64{65530, 4}, 65540, false},
		{"a correction", []float64{1003, 1000, 1002}, 1005, false},
		{"another device", []float64{5000, 2000, 2001}, 5001, false},
		{"a zero while it starts", []float64{1000, 0, 1001}, 1001, false},
		{"counts", []float64{3, 0, 2, 1, 4, 0}, 9, true},
	} {
		var total Total
		var got float64
		for i, number := range tc.readings {
			at := ordering.Stamp(1e18) + ordering.Stamp(i)*ordering.Stamp(time.Minute)
			got = total.Follow(at, at, number, false)
		}
		if got != tc.want || total.KeepsFalling() != tc.falls {
			t.Errorf("%s: %v, keeps falling is %t", tc.name, got, total.KeepsFalling())
		}
	}
}
