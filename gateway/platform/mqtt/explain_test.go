package mqtt

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"roomgate/gateway/config"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

func TestConnectNamesCauseAndFix(t *testing.T) {
	start := func(options mqtttest.Options) (config.Broker, config.Login) {
		b := mqtttest.Start(t, options)
		return b.Address(), b.Login("gw")
	}
	certificate := func(host string, fromDays, untilDays int) mqtttest.Options {
		return mqtttest.Options{Certificate: func(a *mqtttest.Authority) tls.Certificate {
			return a.Issue(host, time.Now().AddDate(0, 0, fromDays), time.Now().AddDate(0, 0, untilDays))
		}}
	}
	// expect connects twice, as one fault must keep one text.
	expect := func(want string, broker config.Broker, login config.Login) {
		t.Helper()
		_, err := Connect(t.Context(), broker, login, Session{})
		_, again := Connect(t.Context(), broker, login, Session{})
		if err == nil || again == nil || !strings.Contains(err.Error(), want) || again.Error() != err.Error() || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v\nthen %v\nwant both with %q, and no password", err, again, want)
		}
	}

	closed := mqtttest.Serve(t, func(net.Conn) {})
	closed.Close()
	expect("connection refused; check", closed.Address(), config.Login{})

	plain, login := start(mqtttest.Options{Username: "gw", Password: "hunter2"})
	expect("does not speak TLS", config.Broker{TLS: true, Address: plain.Address}, login)
	expect("set username and password_file", plain, config.Login{ClientID: "gw"})
	login.Password = "hunter3"
	expect(`"gw"; check username and password_file`, plain, login)

	strict, login := start(mqtttest.Options{ClientCertificates: true})
	conn, err := Connect(t.Context(), strict, login, Session{})
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
	expect("use tls://", config.Broker{Address: strict.Address}, login)
	expect("set ca_file", strict, config.Login{})
	login.TLS.Certificates[0] = mqtttest.NewAuthority(t).Issue("gw", time.Now().Add(-time.Hour), time.Now().Add(time.Hour))
	expect("refused the client certificate", strict, login)
	login.TLS.Certificates = nil
	expect("set cert_file and key_file", strict, login)

	for want, options := range map[string]mqtttest.Options{
		"renew the certificate":                 certificate("127.0.0.1", -9, -1),
		"a Pi has no clock":                     certificate("127.0.0.1", 1, 9),
		`is for ["fog-a"], not for "127.0.0.1"`: certificate("fog-a", -1, 1),
	} {
		broker, login := start(options)
		expect(want, broker, login)
	}

	for code, want := range map[byte]string{1: "MQTT 3.1.1", 2: "set client_id", 3: "unavailable", 4: "wrong user name or password"} {
		refusing := mqtttest.Serve(t, func(conn net.Conn) {
			_, _ = packets.ReadPacket(conn)
			_, _ = conn.Write([]byte{packets.Connack << 4, 2, 0, code})
		})
		expect(want, refusing.Address(), config.Login{Username: "gw"})
	}
}

func TestFaultsBeyondLoopback(t *testing.T) {
	a := &attempt{broker: config.Broker{Address: "fog-a:1883"}}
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

func TestConnectEndsWithItsContext(t *testing.T) {
	for _, useTLS := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		hungUp := mqtttest.NewInbox[bool](t)
		silent := mqtttest.Serve(t, func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, 1))
			cancel()
			_, _ = io.Copy(io.Discard, conn)
			hungUp.Add(true)
		}).Address()
		silent.TLS = useTLS
		if _, err := Connect(ctx, silent, config.Login{}, Session{}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v, want it cancelled", silent, err)
		}
		hungUp.Wait(1)
	}
}
