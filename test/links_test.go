package test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// socketServer serves connections on loopback.
type socketServer struct {
	address string
	open    sync.Map
}

func serveSockets(t *testing.T, handle func(net.Conn)) *socketServer {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &socketServer{address: listener.Addr().String()}
	t.Cleanup(func() { listener.Close(); s.cut() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.open.Store(conn, nil)
			go func(conn net.Conn) { handle(conn); conn.Close() }(conn)
		}
	}()
	return s
}

func (s *socketServer) cut() {
	s.open.Range(func(conn, _ any) bool { conn.(net.Conn).Close(); return true })
}

// relayTo passes connections on, so that a test can cut them.
func relayTo(t *testing.T, url string) *socketServer {
	return serveSockets(t, func(client net.Conn) {
		if broker, err := net.Dial("tcp", strings.TrimPrefix(url, "tcp://")); err == nil {
			go func() { _, _ = io.Copy(broker, client); broker.Close() }()
			_, _ = io.Copy(client, broker)
		}
	})
}

func TestBadLinksAreNamedAndKeepTheBacklog(t *testing.T) {
	t.Parallel()
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	old := &x509.Certificate{NotAfter: time.Now().AddDate(0, 0, -2)}
	certificate, err := x509.CreateCertificate(rand.Reader, old, old, public, private)
	if err != nil {
		t.Fatal(err)
	}
	expired := serveSockets(t, func(conn net.Conn) {
		_ = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}).Handshake()
	})
	answering := func(code byte) string {
		return "tcp://" + serveSockets(t, func(conn net.Conn) {
			_, _ = packets.ReadPacket(conn)
			_, _ = conn.Write([]byte{packets.Connack << 4, 2, 0, code})
			_, _ = io.Copy(io.Discard, conn)
		}).address
	}
	fog := startFog(t)
	room := wirelessRoom(fog.url, "co2")
	g := newGateway(t, uplinkTo("tls://"+expired.address)+room).start().subscribed()
	newPublisher(t, fog.url).reading("in/co2", pastSlot(0), 500)
	g.stderr.await("renew the certificate")
	password := writeFile(t, filepath.Join(g.dir, "password"), "wrong")
	for _, step := range [][2]string{
		{uplinkTo(answering(packets.ErrRefusedBadUsernameOrPassword)) + fmt.Sprintf("username = 'gw'\npassword_file = %q\n", password), "wrong user name or password"},
		{uplinkTo(answering(packets.Accepted)) + "prefix = 'other'\nencoding = 'avro'\n", "acknowledges nothing"},
	} {
		g.configure(step[0] + room)
		g.command("reload").expect(0)
		g.stderr.await(step[1])
	}
	g.configure(uplinkTo(fog.url) + "topology = 'building'\nclient_id = 'new'\n" + room)
	g.command("reload").expect(0)
	expectRecords(t, fog.stdout.records(1), "1 0'0 [{co2 500}]")
}

func TestTwoGatewaysWithOneID(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{"": "give each its own id", "client_id = 'second'\n": "another gateway also publishes"} {
		fog := startFog(t)
		first := newGateway(t, uplinkTo(fog.url)).start()
		first.stderr.await("connected")
		second := newGateway(t, uplinkTo(fog.url)+keys).start()
		first.stderr.await(want)
		second.stderr.await(want)
		first.stop()
		second.stop()
	}
}

func TestFlappingLosesNothingAndLogsLittle(t *testing.T) {
	t.Parallel()
	fog := startFog(t)
	relay := relayTo(t, fog.url)
	g := newGateway(t, uplinkTo("tcp://"+relay.address)+wirelessRoom("tcp://"+relay.address, "co2")).start()
	sensors := newPublisher(t, fog.url)
	for slot := range 8 {
		g.subscribed()
		sensors.reading("in/co2", pastSlot(slot), 500)
		fog.stdout.records(slot + 1)
		relay.cut()
	}
	g.stderr.await("flapping")
	if n := strings.Count(g.stderr.String(), "ingest default"); n > 12 {
		t.Errorf("%d lines about the ingest", n)
	}
}
