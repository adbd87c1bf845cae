package main

import (
	"fmt"
	"math"
	"time"
)

// formatSeconds writes a time to three digits.
func formatSeconds[S ~float64](s S) string {
	switch {
	case math.IsInf(float64(s), 1):
		return "endless"
	case s < 1e-7:
		return "0"
	case s < 0.0009995:
		return fmt.Sprintf("%.3g µs", s*1e6)
	case s < 0.9995:
		return fmt.Sprintf("%.3g ms", s*1000)
	case s < 99.95:
		return fmt.Sprintf("%.3g s", s)
	}
	return time.Duration(s * 1e9).Round(time.Second).String()
}

func formatPercent(share float64) string { return fmt.Sprintf("%.4g %%", share*100) }

func formatRate(rate float64) string {
	if rate >= 100 {
		return fmt.Sprintf("%.0f/s", rate)
	}
	return fmt.Sprintf("%.3g/s", rate)
}
