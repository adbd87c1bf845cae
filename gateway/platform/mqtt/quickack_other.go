//go:build !linux

package mqtt

func (*socket) quickAck() {}
