// Package mqtttest gives tests MQTT brokers on loopback: a real one, a mock
// that misbehaves on request, and a proxy that cuts connections.
//
// It links nats-server, so only tests may import it. The real broker grants a
// client at most 63 subscriptions, and keeps order only within one.
package mqtttest

import (
	"crypto/tls"
	"net"
	"strconv"
	"testing"
	"time"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/tomlfile"

	"github.com/nats-io/nats-server/v2/server"
)

// Patience is how long a helper waits for an event before it fails the test.
const Patience = 20 * time.Second

// Options say what a broker demands of its clients.
type Options struct {
	TLS bool
	// ClientCertificates implies TLS.
	ClientCertificates bool
	Username, Password string
	// Certificate replaces the broker's valid one, and implies TLS.
	Certificate func(*Authority) tls.Certificate
	// Redeliver is how long a message may go unacknowledged before it is sent
	// again; 30 s if zero. Unlike most, this broker waits that out even
	// after a reconnect, and does not wait for one.
	Redeliver time.Duration
}

// Broker is an embedded MQTT broker. Use it from the test's own goroutine.
type Broker struct {
	// Authority has signed the certificates; it is nil without TLS.
	Authority *Authority

	t           testing.TB
	options     Options
	stateDir    string
	port        int
	server      *server.Server
	publisher   *client
	subscribers []*Subscriber
}

// Start runs a broker on a free port until the test ends.
func Start(t testing.TB, options Options) *Broker {
	t.Helper()
	b := &Broker{t: t, options: options, stateDir: t.TempDir(), port: server.RANDOM_PORT}
	if options.TLS || options.ClientCertificates || options.Certificate != nil {
		b.Authority = NewAuthority(t)
	}
	t.Cleanup(b.Stop)
	b.Restart()
	return b
}

// Stop shuts the broker down, if it runs.
func (b *Broker) Stop() {
	if b.server == nil {
		return
	}
	for _, s := range b.subscribers {
		s.client.close()
	}
	b.publisher.close()
	b.server.Shutdown()
	b.server.WaitForShutdown()
	b.server, b.publisher = nil, nil
}

// Restart brings the broker back on the same port, with its sessions, queued
// messages and subscribers.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Stop()
	options := &server.Options{
		ServerName: "brokertest", DontListen: true, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: b.stateDir, MaxPayload: 32 << 20,
		MQTT: server.MQTTOpts{
			Host: "127.0.0.1", Port: b.port, AckWait: b.options.Redeliver,
			Username: b.options.Username, Password: b.options.Password,
			AuthTimeout: Patience.Seconds(), TLSTimeout: Patience.Seconds(), TLSConfig: b.serverTLS(),
		},
	}
	s, err := server.NewServer(options)
	if err != nil {
		b.t.Fatal(err)
	}
	b.server = s
	s.Start()
	if !s.ReadyForConnections(Patience) {
		b.t.Fatalf("the broker did not start on port %d", b.port)
	}
	b.port = options.MQTT.Port
	for _, subscriber := range b.subscribers {
		subscriber.connect(b)
	}
}

func (b *Broker) serverTLS() *tls.Config {
	if b.Authority == nil {
		return nil
	}
	certificate := b.Authority.valid("127.0.0.1")
	if b.options.Certificate != nil {
		certificate = b.options.Certificate(b.Authority)
	}
	settings := &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: b.Authority.pool}
	if b.options.ClientCertificates {
		settings.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return settings
}

// Address is where the broker listens; its String method gives the URL.
func (b *Broker) Address() mqtt.Broker {
	return mqtt.Broker{TLS: b.Authority != nil, Address: net.JoinHostPort("127.0.0.1", strconv.Itoa(b.port))}
}

// Login returns credentials that the broker accepts.
func (b *Broker) Login(clientID string) mqtt.Login {
	login := mqtt.Login{ClientID: clientID, Username: b.options.Username, Password: tomlfile.Secret(b.options.Password)}
	if b.Authority != nil {
		login.TLS = &tls.Config{RootCAs: b.Authority.pool}
	}
	if b.options.ClientCertificates {
		login.TLS.Certificates = []tls.Certificate{b.Authority.valid("client")}
	}
	return login
}
