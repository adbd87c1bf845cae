package gateway

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneRuntime sets what suits a small daemon, unless the environment says otherwise.
func tuneRuntime() {
	// A message passes several goroutines, and waking a thread for each costs
	// more than their work.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}
