package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

func askKernel() kernelErrors {
	var state unix.Timex
	if _, err := unix.Adjtimex(&state); err != nil {
		return kernelErrors{ceiling, ceiling}
	}
	return kernelErrors{time.Duration(state.Maxerror) * time.Microsecond, time.Duration(state.Esterror) * time.Microsecond}
}
