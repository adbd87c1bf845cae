package mqtt

import "syscall"

// quickAck undoes what a write tells the kernel: that each message gets a prompt
// answer, for which TCP's own acknowledgement can wait 40 ms. A broker without
// TCP_NODELAY, as mosquitto is by default, would hold its next messages back that
// long, and they would miss the commit of the first.
func (s *socket) quickAck() { s.setOption(syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) }

// wakeFor has the kernel wake no thread until so many bytes wait. Go polls a
// socket even while nobody reads it.
func (s *socket) wakeFor(bytes int) { s.setOption(syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes) }

// setOption ignores errors: a kernel without the option is only slower, and a read reports a closed socket.
func (s *socket) setOption(level, option, value int) {
	if conn, ok := s.Conn.(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), level, option, value) })
		}
	}
}
