package mqtt

import (
	"context"
	"crypto/tls"
	"net"
)

// attempt is one try at connecting. How far it got tells what an error means.
type attempt struct {
	broker  Broker
	login   Login
	session Session

	reached             bool // the port is open
	secured             bool // the TLS handshake is done
	askedForCertificate bool
}

func (a *attempt) dial(ctx context.Context) (*wire, error) {
	// MQTT has its own keepalive.
	dialer := net.Dialer{KeepAlive: -1}
	tcp, err := dialer.DialContext(ctx, "tcp", a.broker.Address)
	if err != nil {
		return nil, err
	}
	a.reached = true
	socket := newSocket(tcp, a.session.Patience)
	if !a.broker.TLS {
		return newWire(socket, socket, a.session), nil
	}
	conn := tls.Client(socket, a.tlsConfig())
	if err := conn.HandshakeContext(ctx); err != nil {
		socket.Close()
		return nil, err
	}
	a.secured = true
	return newWire(conn, socket, a.session), nil
}

func (a *attempt) tlsConfig() *tls.Config {
	settings := &tls.Config{}
	if a.login.TLS != nil {
		settings = a.login.TLS.Clone()
	}
	if settings.ServerName == "" {
		settings.ServerName = a.host()
	}
	if settings.GetClientCertificate == nil {
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			a.askedForCertificate = true
			if len(settings.Certificates) == 0 {
				return &tls.Certificate{}, nil
			}
			return &settings.Certificates[0], nil
		}
	}
	return settings
}

func (a *attempt) host() string {
	host, _, _ := net.SplitHostPort(a.broker.Address) // Dialling reports a bad address.
	return host
}
