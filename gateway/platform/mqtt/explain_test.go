package mqtt_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

func TestConnectNamesCauseAndFix(t *testing.T) {
	start := func(options mqtttest.Options) (mqtt.Broker, mqtt.Login) {
		b := mqtttest.Start(t, options)
		return b.Address(), b.Login("gw")
	}
	certificate := func(host string, fromDays, untilDays int) mqtttest.Options {
		return mqtttest.Options{Certificate: func(a *mqtttest.Authority) tls.Certificate {
			return a.Issue(host, time.Now().AddDate(0, 0, fromDays), time.Now().AddDate(0, 0, untilDays))
		}}
	}
	// expect connects twice, as one fault must keep one text.
	expect := func(want string, broker mqtt.Broker, login mqtt.Login) {
		t.Helper()
		_, err := mqtt.Connect(t.Context(), broker, login, mqtt.Session{})
		_, again := mqtt.Connect(t.Context(), broker, login, mqtt.Session{})
		if err == nil || again == nil || !strings.Contains(err.Error(), want) || again.Error() != err.Error() || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v\nthen %v\nwant both with %q, and no password", err, again, want)
		}
	}

	closed := mqtttest.Serve(t, func(net.Conn) {})
	closed.Close()
	expect("connection refused; check", closed.Address(), mqtt.Login{})

	plain, login := start(mqtttest.Options{Username: "gw", Password: "hunter2"})
	expect("does not speak TLS", mqtt.Broker{TLS: true, Address: plain.Address}, login)
	expect("set username and password_file", plain, mqtt.Login{ClientID: "gw"})
	login.Password = "hunter3"
	expect(`"gw"; check username and password_file`, plain, login)

	strict, login := start(mqtttest.Options{ClientCertificates: true})
	conn, err := mqtt.Connect(t.Context(), strict, login, mqtt.Session{})
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
	expect("use tls://", mqtt.Broker{Address: strict.Address}, login)
	expect("set ca_file", strict, mqtt.Login{})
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
		expect(want, refusing.Address(), mqtt.Login{Username: "gw"})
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
		if _, err := mqtt.Connect(ctx, silent, mqtt.Login{}, mqtt.Session{}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v, want it cancelled", silent, err)
		}
		hungUp.Wait(1)
	}
}
