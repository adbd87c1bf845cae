// Package broker runs nats-server as an MQTT broker on one loopback port.
//
// It has no credentials, so it refuses any other address.
package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/sys/unix"

	"roomgate/gateway/internal/config"
)

const (
	startTimeout = 10 * time.Second
	// redeliverAfter also delays what was in flight at the last stop.
	redeliverAfter = 5 * time.Second
)

// Broker is a running broker.
type Broker struct {
	server  *server.Server
	address netip.AddrPort
	gate    *gate
	lock    *os.File
}

// ParseListen reads a loopback address with a port; port 0 picks a free one.
func ParseListen(listen string) (netip.AddrPort, error) {
	text := listen
	if port, ok := strings.CutPrefix(listen, "localhost:"); ok {
		text = "127.0.0.1:" + port
	}
	address, err := netip.ParseAddrPort(text)
	if err != nil || !address.Addr().IsLoopback() {
		return address, fmt.Errorf("%q is not a loopback address with a port, such as 127.0.0.1:1883; "+
			"the embedded broker has no credentials, so for gateways on other machines run a broker that has, and join it with --broker", listen)
	}
	return address, nil
}

// Start listens, but lets only the Owner log in until Open is called.
func Start(address netip.AddrPort, stateDir string, log *slog.Logger) (*Broker, error) {
	lock, err := lockState(stateDir)
	if err != nil {
		return nil, err
	}
	b := &Broker{gate: newGate(), lock: lock}
	if err := b.serve(address, stateDir, log); err != nil {
		b.Stop()
		return nil, err
	}
	return b, nil
}

func (b *Broker) serve(address netip.AddrPort, stateDir string, log *slog.Logger) (err error) {
	options := &server.Options{
		ServerName: "roomgate-fog", DontListen: true, NoSigs: true,
		JetStream: true, StoreDir: stateDir, CustomClientAuthentication: b.gate,
		MQTT: server.MQTTOpts{
			Host: address.Addr().String(), Port: int(address.Port()),
			AuthTimeout: startTimeout.Seconds(), AckWait: redeliverAfter,
		},
	}
	if address.Port() == 0 {
		options.MQTT.Port = server.RANDOM_PORT
	}
	if b.server, err = server.NewServer(options); err != nil {
		return fmt.Errorf("cannot set up the broker: %w", err)
	}
	logger := &logger{log: log}
	b.server.SetLogger(logger, false, false)
	b.server.Start()
	if err := logger.started(); errors.Is(err, unix.EADDRINUSE) {
		return fmt.Errorf("%s is taken; if a broker runs there, join it with --broker tcp://%[1]s, or else choose another port with --listen", address)
	} else if err != nil {
		return fmt.Errorf("cannot start the broker: %w", err)
	}
	if !b.server.ReadyForConnections(startTimeout) {
		return fmt.Errorf("the broker did not start within %s", startTimeout)
	}
	b.address = netip.AddrPortFrom(address.Addr(), uint16(options.MQTT.Port))
	return nil
}

// lockState keeps two brokers from writing the same files.
func lockState(dir string) (*os.File, error) {
	var lock *os.File
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		lock, err = os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give --state-dir a folder that this user can write", err)
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("another roomgate-fog is using %s; stop it, or choose another --state-dir", dir)
		}
		return nil, fmt.Errorf("cannot lock %s: %w; give --state-dir a folder on a local disk", dir, err)
	}
	return lock, nil
}

// Address is where the broker listens.
func (b *Broker) Address() config.Broker {
	return config.Broker{Address: b.address.String()}
}

// Owner is the login that need not wait for Open.
func (b *Broker) Owner() config.Login {
	return config.Login{ClientID: "roomgate-fog", Username: "roomgate-fog", Password: config.Secret(b.gate.key)}
}

// Open lets everyone in. Until the owner has subscribed, the broker would
// acknowledge their messages and drop them.
func (b *Broker) Open() { b.gate.decide(true) }

// Stop disconnects all clients and writes out the broker's state.
func (b *Broker) Stop() {
	b.gate.decide(false)
	if b.server != nil {
		b.server.Shutdown()
		b.server.WaitForShutdown()
	}
	b.lock.Close()
}
