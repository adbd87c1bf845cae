package mqtt

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

// TLS hands on one record a read, however many have come.
func TestBacklogOverTLSIsReadWithoutPauses(t *testing.T) {
	const records = 200
	sent := make(chan struct{})
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer close(sent)
		for range records {
			_, _ = io.WriteString(w, "a message")
			w.(http.Flusher).Flush()
		}
	}))
	defer server.Close()
	w, err := (&attempt{
		broker: Broker{Address: server.Listener.Addr().String(), TLS: true},
		login:  Login{TLS: server.Client().Transport.(*http.Transport).TLSClientConfig},
	}).dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	pauses := 0
	w.socket.busy = func() bool { pauses++; return true }
	if _, err := io.WriteString(w.Conn, "GET / HTTP/1.0\r\n\r\n"); err != nil {
		t.Fatal(err)
	}
	<-sent
	if all, err := io.ReadAll(w.in); err != nil || len(all) < records || pauses == 0 || pauses > records/10 {
		t.Errorf("read %d bytes with %d pauses: %v", len(all), pauses, err)
	}
}

func TestFaultsBeyondLoopback(t *testing.T) {
	a := &attempt{broker: Broker{Address: "fog-a:1883"}}
	for want, err := range map[string]error{
		`"fog-a" is unknown`: &net.DNSError{IsNotFound: true},
		"no DNS server":      &net.DNSError{IsTimeout: true},
		"cannot be reached":  syscall.EHOSTUNREACH,
		"any firewall":       context.DeadlineExceeded,
	} {
		if got := a.explain(&net.OpError{Op: "dial", Err: err}); !strings.Contains(got.Error(), want) {
			t.Errorf("%v: got %q, want %q", err, got, want)
		}
	}
}
