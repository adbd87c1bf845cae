package mqtt

import (
	"errors"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"
)

func TestAMessageWakesNoThreadUntilAPauseHasEnded(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s, err := new(attempt).open(t.Context(), listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	broker, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	raw, _ := s.Conn.(*net.TCPConn).SyscallConn()
	wakes := func(waitMillis int) (is bool) {
		_ = raw.Control(func(fd uintptr) {
			ready, err := 0, error(unix.EINTR)
			for errors.Is(err, unix.EINTR) {
				ready, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, waitMillis)
			}
			is = ready == 1
		})
		return is
	}
	if _, err := broker.Write([]byte{0}); err != nil || !wakes(60_000) {
		t.Fatalf("the byte has not come: %v", err)
	}
	synctest.Test(t, func(t *testing.T) {
		go s.gather(time.Second)
		synctest.Wait()
		during := wakes(0)
		time.Sleep(2 * time.Second)
		if after := wakes(0); during || !after {
			t.Errorf("it wakes during the pause: %t; after it: %t", during, after)
		}
	})
}
