package mqtt

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"roomgate/gateway/platform/tomlfile"
)

// MaxBrokers is the most in one list.
const MaxBrokers = 16

// Broker is where an MQTT broker listens.
type Broker struct {
	TLS bool
	// Address is host:port.
	Address string
}

// String returns the broker's URL.
func (b Broker) String() string {
	if b.TLS {
		return "tls://" + b.Address
	}
	return "tcp://" + b.Address
}

// ReadBrokers reads "brokers".
func ReadBrokers(t *tomlfile.Table) []Broker {
	texts := t.Strings("brokers", nil)
	if len(texts) == 0 || len(texts) > MaxBrokers {
		t.Reject("brokers", `needs 1 to %d addresses, as in brokers = ["tls://fog-a:8883"]`, MaxBrokers)
		return nil
	}
	var brokers []Broker
	for i, text := range texts {
		if broker, err := ParseBroker(text); err != nil {
			t.Reject("brokers", "item %d %v", i+1, err)
		} else if slices.Contains(brokers, broker) {
			t.Reject("brokers", "lists %s twice; remove one", broker)
		} else {
			brokers = append(brokers, broker)
		}
	}
	if len(brokers) < len(texts) {
		return nil // What follows from half a list would mislead.
	}
	return brokers
}

// ParseBroker never quotes the URL, which might hold a password.
func ParseBroker(text string) (Broker, error) {
	const form = `write "tcp://HOST:1883" or "tls://HOST:8883"`
	if strings.Contains(text, "@") {
		return Broker{}, errors.New("holds a login, which would show in logs; take it out, and set username and password_file")
	}
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	secure := slices.Contains([]string{"tls", "ssl", "mqtts"}, scheme)
	if !secure && scheme != "tcp" && scheme != "mqtt" {
		return Broker{}, errors.New("does not start with tcp://, mqtt://, tls://, ssl:// or mqtts://; " + form)
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return Broker{}, errors.New("is not just a host and a port; " + form)
	}
	defaultPort := "1883"
	if secure {
		defaultPort = "8883"
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPort), 10, 16)
	if err != nil || port == 0 {
		return Broker{}, errors.New("has a port outside 1 to 65535; " + form)
	}
	return Broker{TLS: secure, Address: net.JoinHostPort(strings.ToLower(u.Hostname()), strconv.FormatUint(port, 10))}, nil
}

// IsPrefix reports whether text is topic levels that every broker maps safely.
func IsPrefix(text string) bool {
	const maxLength = 200
	return len(text) <= maxLength && !slices.ContainsFunc(strings.Split(text, "/"), func(level string) bool { return !tomlfile.IsName(level) })
}

// ReadPrefix reads the first levels of topics. A hint ends the message on a wrong one.
func ReadPrefix(t *tomlfile.Table, key, fallback, hint string) string {
	prefix := strings.TrimSuffix(t.String(key, fallback), "/")
	if !IsPrefix(prefix) {
		t.Reject(key, `%.70q is not a plain topic; write levels of letters, digits, "-" and "_", without +, # or $, such as "campus/north"%s`, prefix, hint)
	}
	return prefix
}
