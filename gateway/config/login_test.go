package config

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func selfSigned(t *testing.T) (certificate, key string) {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	certificateDER, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

func TestLogin(t *testing.T) {
	certificate, key := selfSigned(t)
	_, otherKey := selfSigned(t)
	folder := folderOf(t, "cert", certificate, "key", key, "other", otherKey, "password", "\uFEFFhunter 2\r\n", "empty", "\n", "sub/x", "")
	parse := func(keys string) (*Config, error) {
		return Parse(filepath.Join(folder, "a.toml"), lines(`[[uplink]]|brokers = ["tls://fog"]|`+keys), nil)
	}
	const all = `username = "u"|password_file = "password"|ca_file = "cert"|cert_file = "cert"|key_file = "key"`
	c, err := parse(all)
	if err != nil {
		t.Fatal(err)
	}
	login := c.Uplinks[0].Login
	if login.Password != "hunter 2" || login.TLS.RootCAs == nil || len(login.TLS.Certificates) != 1 {
		t.Errorf("the files were not read into %+v", login)
	}
	asJSON, _ := json.Marshal(login.Password)
	if shown := fmt.Sprintf("%v %+v %#v %s", login, login, login, asJSON); strings.Contains(shown, "hunter") {
		t.Errorf("the password shows in %s", shown)
	}

	t.Setenv("CREDENTIALS_DIRECTORY", folderOf(t, "password", "from systemd"))
	c, err = parse(all)
	if err != nil || c.Uplinks[0].Login.Password != "from systemd" {
		t.Errorf("systemd's credential was not preferred: %v", err)
	}

	for keys, want := range map[string]string{
		`password_file = "password"`:             `:1: …username: is missing`,
		`username = "u"|password_file = "empty"`: `:4: …on one line`,
		`ca_file = "key"`:                        `:3: …ca_file: the file holds no certificate`,
		`ca_file = "sub"`:                        `:3: …not an ordinary file`,
		`cert_file = "cert"`:                     `:1: …key_file: is missing`,
		`key_file = "key"`:                       `:1: …cert_file: is missing`,
		`cert_file = "key"|key_file = "cert"`:    `:3: …cert_file: the file holds no certificate`,
		`cert_file = "cert"|key_file = "other"`:  `:4: …is not the key of cert_file`,
		`cert_file = "cert"|key_file = "absent"`: `:4: …no such file`,
	} {
		_, err := parse(keys)
		expect(t, problemsOf(t, err), want)
	}
}
