package clock

import "golang.org/x/sys/unix"

// kernelSynced applies systemd's test: the kernel's error bound sits at its
// ceiling of 16 s until a time service sets it. The STA_UNSYNC flag would not
// do, as some services leave it set to spare the RTC.
func kernelSynced() bool {
	var state unix.Timex
	_, err := unix.Adjtimex(&state)
	return err == nil && state.Maxerror < 16_000_000
}
