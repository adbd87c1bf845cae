//go:build !linux

package clock

// askKernel takes a workstation's clock to be right.
func askKernel() kernelErrors { return kernelErrors{} }
