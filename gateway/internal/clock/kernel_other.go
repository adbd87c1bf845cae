//go:build !linux

package clock

// kernelSynced takes a workstation's clock to be right.
func kernelSynced() bool { return true }
