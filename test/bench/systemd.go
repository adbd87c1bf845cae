package main

import (
	"io"
	"net"
	"strings"
	"time"
)

// notifySocket takes what a daemon tells systemd.
type notifySocket struct{ *net.UnixConn }

func (r *rig) standInForSystemd() notifySocket {
	conn := get(net.ListenUnixgram("unixgram", &net.UnixAddr{Name: r.path("notify"), Net: "unixgram"}))
	r.atClose(func() { conn.Close() })
	return notifySocket{conn}
}

// env is what the packaged unit gives the daemon.
func (s notifySocket) env() []string {
	return []string{"NOTIFY_SOCKET=" + s.LocalAddr().String(), "WATCHDOG_USEC=60000000"}
}

func (s notifySocket) awaitReady() {
	must(s.SetReadDeadline(time.Now().Add(20 * time.Second)))
	for message, n := make([]byte, 4096), 0; !strings.Contains(string(message[:n]), "READY=1"); {
		n = get(s.Read(message))
	}
}

// drain keeps the daemon from blocking, until the socket is closed.
func (s notifySocket) drain() { _, _ = io.Copy(io.Discard, s) }
