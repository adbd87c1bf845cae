//go:build !linux

package link

func (*socket) quickAck() {}
