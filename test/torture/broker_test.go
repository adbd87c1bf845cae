//go:build system

package torture

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// ports is held from finding a free port until its server has it.
var ports sync.Mutex

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return listener
}

// startBroker runs a mosquitto that drops nothing, and returns its address.
func startBroker(t *testing.T) string {
	me, err := user.Current()
	must(t, err)
	ports.Lock()
	defer ports.Unlock()
	config := filepath.Join(t.TempDir(), "mosquitto.conf")
	for range 5 { // An outgoing connection may take the port first.
		free := listen(t)
		address := free.Addr().(*net.TCPAddr)
		must(t, free.Close())
		must(t, os.WriteFile(config, fmt.Appendf(nil, `user %s
listener %d 127.0.0.1
allow_anonymous true
max_queued_messages 0
max_inflight_messages 1000
set_tcp_nodelay true
`, me.Username, address.Port), 0o600))
		p := startProcess(t, nil, "/usr/sbin/mosquitto", "-c", config)
		for began := time.Now(); !p.hasEnded() && time.Since(began) < patience; time.Sleep(time.Millisecond) {
			if strings.Contains(p.log(), " running") {
				return address.String()
			}
		}
		t.Log(p.log())
	}
	t.Fatal("mosquitto does not start")
	return ""
}

// connect returns a client that reaches the broker past every proxy.
func connect(t *testing.T, broker, id string) mqtt.Client {
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker("tcp://" + broker).
		SetClientID(id).SetAutoReconnect(false).SetKeepAlive(0).SetLogger(slog.New(slog.DiscardHandler)))
	must(t, answer(client.Connect()))
	t.Cleanup(func() { client.Disconnect(0) })
	return client
}

func answer(token mqtt.Token) error {
	if !token.WaitTimeout(patience) {
		return fmt.Errorf("the broker has not answered in %v", patience)
	}
	return token.Error()
}
