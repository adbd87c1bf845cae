package mqtttest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Authority is a certificate authority that lives for one test.
type Authority struct {
	t    testing.TB
	root tls.Certificate
	pool *x509.CertPool
}

// NewAuthority makes an authority that nobody trusts yet.
func NewAuthority(t testing.TB) *Authority {
	a := &Authority{t: t, pool: x509.NewCertPool()}
	a.root = a.sign(&x509.Certificate{
		Subject:   pkix.Name{CommonName: "mqtttest " + rand.Text()},
		NotBefore: time.Now().AddDate(-10, 0, 0), NotAfter: time.Now().AddDate(10, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	a.pool.AddCert(a.root.Leaf)
	return a
}

// Issue signs a certificate for a host name or an IP address.
func (a *Authority) Issue(host string, from, until time.Time) tls.Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: host}, NotBefore: from, NotAfter: until}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	return a.sign(template)
}

// Files writes the authority's certificate, and a certificate and key for
// name, as ca_file, cert_file and key_file want them.
func (a *Authority) Files(name string) (caFile, certFile, keyFile string) {
	issued := a.valid(name)
	key, err := x509.MarshalPKCS8PrivateKey(issued.PrivateKey)
	a.must(err)
	dir := a.t.TempDir()
	write := func(file, kind string, der []byte) string {
		path := filepath.Join(dir, file)
		a.must(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	return write("ca.pem", "CERTIFICATE", a.root.Leaf.Raw),
		write("cert.pem", "CERTIFICATE", issued.Leaf.Raw),
		write("key.pem", "PRIVATE KEY", key)
}

func (a *Authority) valid(host string) tls.Certificate {
	return a.Issue(host, time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour))
}

func (a *Authority) sign(template *x509.Certificate) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.must(err)
	signer := a.root
	if template.IsCA {
		signer = tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	a.must(err)
	leaf, err := x509.ParseCertificate(der)
	a.must(err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

func (a *Authority) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}
