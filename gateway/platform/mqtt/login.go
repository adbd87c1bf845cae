package config

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

const (
	inlinePassword = "a password does not belong in this file; put it in one that only roomgate can read, and name that with password_file"
	// maxCredentialBytes holds a whole distribution's CA bundle.
	maxCredentialBytes = 1 << 20
	maxLoginBytes      = 65535
)

func (l *loader) readLogin(t *table, defaultClientID string, brokers []Broker) Login {
	login := Login{
		ClientID: readLoginText(t, "client_id", defaultClientID),
		Username: readLoginText(t, "username", ""),
		Password: l.readPassword(t),
		TLS:      l.readTLS(t, brokers),
	}
	if t.fields["password"] != nil {
		t.Reject("password", inlinePassword)
	}
	if t.Has("password_file") && !t.Has("username") {
		t.Reject("username", "is missing, and MQTT sends no password without one; add it")
	}
	return login
}

func readLoginText(t *table, key, fallback string) string {
	text := t.word(key, fallback)
	if t.Has(key) && (text == "" || strings.ContainsFunc(text, unicode.IsControl)) {
		t.Reject(key, "is empty or holds a control character; correct it or remove the line")
	}
	return text
}

func (l *loader) readPassword(t *table) Secret {
	name := t.String("password_file", "")
	if password, known := l.passwords[name]; known {
		return password
	}
	content, ok := l.readCredential(t, "password_file")
	password := strings.TrimRight(string(toUTF8(content)), "\r\n")
	if ok && (password == "" || len(password) > maxLoginBytes || strings.Contains(password, "\n")) {
		t.Reject("password_file", "the file must hold the password alone, on one line")
	} else if ok {
		l.passwords[name] = Secret(password)
	}
	return Secret(password)
}

// readCredential returns the content of the file that key names. A bare name
// is first looked for among the credentials that systemd passes.
func (l *loader) readCredential(t *table, key string) (content []byte, ok bool) {
	path := t.path(key, l.folder)
	if path == "" || l.full() {
		return nil, false
	}
	if folder, name := os.Getenv("CREDENTIALS_DIRECTORY"), t.String(key, ""); folder != "" && !strings.Contains(name, "/") {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			path = filepath.Join(folder, name)
		}
	}
	// Opening a pipe or a serial port could block for ever.
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxCredentialBytes) {
		t.Reject(key, "%s is not an ordinary file of at most 1 MiB; correct the name", path)
		return nil, false
	}
	content, err := readUpTo(path, maxCredentialBytes)
	if err != nil {
		t.Reject(key, "%s: %s", path, whyUnreadable(err))
	}
	return content, err == nil
}

func (l *loader) readTLS(t *table, brokers []Broker) *tls.Config {
	given := slices.DeleteFunc([]string{"ca_file", "cert_file", "key_file"}, func(key string) bool { return !t.Has(key) })
	if len(given) == 0 {
		return nil
	}
	if plain := slices.IndexFunc(brokers, func(b Broker) bool { return !b.TLS }); plain >= 0 {
		if !slices.ContainsFunc(brokers, func(b Broker) bool { return b.TLS }) {
			t.Reject(given[0], "has no effect on %s, which is not encrypted; write the broker as tls://, or remove %s", brokers[plain], strings.Join(given, " and "))
			return nil
		}
		l.warn(t.placeOf(given[0]), "has no effect on %s, so a failover to it is not encrypted; write it as tls://", brokers[plain])
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: l.readKeyPair(t)}
	if authorities, ok := l.readCredential(t, "ca_file"); ok {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(toUTF8(authorities)) {
			t.Reject("ca_file", notPEM)
		}
	}
	return config
}

const notPEM = "the file holds no certificate; it must be PEM, with a line -----BEGIN CERTIFICATE-----"

func (l *loader) readKeyPair(t *table) []tls.Certificate {
	certificate, haveCertificate := l.readCredential(t, "cert_file")
	key, haveKey := l.readCredential(t, "key_file")
	certificate, key = toUTF8(certificate), toUTF8(key)
	switch {
	case t.Has("cert_file") && !t.Has("key_file"):
		t.Reject("key_file", "is missing, and a client certificate needs its private key; add it")
	case t.Has("key_file") && !t.Has("cert_file"):
		t.Reject("cert_file", "is missing, and a private key needs its client certificate; add it")
	case haveCertificate && !x509.NewCertPool().AppendCertsFromPEM(certificate):
		t.Reject("cert_file", notPEM)
	case haveCertificate && haveKey:
		pair, err := tls.X509KeyPair(certificate, key)
		if err == nil {
			return []tls.Certificate{pair}
		}
		t.Reject("key_file", "is not the key of cert_file (%v); name that certificate's key, in PEM and without a passphrase", err)
	}
	return nil
}
