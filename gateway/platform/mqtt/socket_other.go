//go:build !linux

package mqtt

func (*socket) quickAck() {}

func (*socket) wakeFor(int) {}
