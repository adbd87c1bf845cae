package main

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"time"
)

// notifySocket takes what a daemon tells systemd.
type notifySocket struct{ *net.UnixConn }

func (r *rig) standInForSystemd() (notifySocket, error) {
	_ = os.Remove(r.path("notify")) // That of an earlier start.
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: r.path("notify"), Net: "unixgram"})
	return notifySocket{conn}, err
}

// env is what the packaged unit gives the daemon.
func (s notifySocket) env() []string {
	return []string{"NOTIFY_SOCKET=" + s.LocalAddr().String(), "WATCHDOG_USEC=60000000"}
}

func (s notifySocket) awaitReady() error {
	err := s.SetReadDeadline(time.Now().Add(20 * time.Second))
	for message, n := make([]byte, 4096), 0; err == nil && !strings.Contains(string(message[:n]), "READY=1"); {
		n, err = s.Read(message)
	}
	return errors.Join(err, s.SetReadDeadline(time.Time{}))
}

// drain keeps the daemon from blocking, until the socket is closed.
func (s notifySocket) drain() { _, _ = io.Copy(io.Discard, s) }
