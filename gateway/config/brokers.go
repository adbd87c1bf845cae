package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

// soleName is the name of an ingest or uplink that is alone and gives none.
const soleName record.ID = "default"

// claim is a client id or a prefix on one broker.
type claim struct{ address, name string }

func (l *loader) readIngest(t *table, siblings int) {
	name, unique := l.ingests.declareLink(t, siblings)
	ingest := Ingest{Name: name}
	var brokers []Broker
	if text := t.String("broker", ""); !t.Has("broker") {
		t.Reject("broker", `is missing; add a line such as broker = "tcp://127.0.0.1:1883"`)
	} else if broker, err := ParseBroker(text); err != nil {
		t.Reject("broker", "%v", err)
	} else {
		ingest.Broker, brokers = broker, []Broker{broker}
	}
	ingest.Login = l.readLogin(t, l.clientID("in", name), brokers)
	if unique {
		l.claimSession(t, ingest.Login, brokers)
	}
	l.config.Ingests = append(l.config.Ingests, ingest)
	t.finish()
}

func (l *loader) readUplink(t *table, siblings int) {
	name, unique := l.uplinks.declareLink(t, siblings)
	uplink := Uplink{Name: name, Brokers: readBrokers(t), Prefix: readPrefix(t) + "/" + string(l.config.Gateway.ID)}
	uplink.Login = l.readLogin(t, l.clientID("up", name), uplink.Brokers)
	uplink.Topology = readChoice(t, "topology", protocol.ByRoom, protocol.ByBuilding, protocol.ByFloor, protocol.BySensor)
	uplink.Encoding = readChoice(t, "encoding", protocol.JSON, protocol.Avro)
	uplink.Confirm = readChoice(t, "confirm", protocol.Auto, protocol.ByPuback, protocol.ByReceipt)
	if prefix := readTopic(t, "home_assistant_prefix", "homeassistant", ""); t.Bool("home_assistant", false) {
		uplink.HomeAssistant = prefix
	}
	if meant := t.finish(); unique && !slices.Contains(meant, "prefix") {
		l.claimSession(t, uplink.Login, uplink.Brokers)
		if first, broker, taken := take(l.prefixes, uplink.Prefix, uplink.Brokers, t.at); taken {
			t.Reject("prefix", `%s (%s) also publishes under %s/ on %s; give one of them another, such as prefix = "roomgate-2"`,
				first.Table, first.position(), uplink.Prefix, broker)
		}
		t.reportLacking(nil)
	}
	l.config.Uplinks = append(l.config.Uplinks, uplink)
}

// declareLink reads the name of an ingest or uplink.
func (n *names) declareLink(t *table, siblings int) (name record.ID, unique bool) {
	if siblings > 1 && !t.Has("name") {
		t.Reject("name", "is missing, and each of several [[%s]] tables needs one; if this one has run without, write name = %q to keep its backlog", n.section, soleName)
		n.incomplete = true
		return "", false
	}
	name = t.id("name", soleName)
	n.incomplete = n.incomplete || t.Has("name") && !t.sound("name")
	return name, n.declare(t, "name", name)
}

func (l *loader) clientID(direction string, name record.ID) string {
	return fmt.Sprintf("%s-%s-%s", l.config.Gateway.ID, direction, name)
}

func (l *loader) claimSession(t *table, login Login, brokers []Broker) {
	if first, broker, taken := take(l.sessions, login.ClientID, brokers, t.at); taken {
		t.Reject("client_id", "%s (%s) also connects to %s as %q, and each would disconnect the other; change or remove one client_id",
			first.Table, first.position(), broker, login.ClientID)
	}
}

// take claims name on each broker, and returns an earlier claimant if there is one.
func take(claims map[claim]Place, name string, brokers []Broker, by Place) (first Place, on Broker, taken bool) {
	for _, broker := range brokers {
		c := claim{strings.Replace(broker.Address, "localhost:", "127.0.0.1:", 1), name}
		if first, taken := claims[c]; taken && first != by {
			return first, broker, true
		}
		claims[c] = by
	}
	return Place{}, Broker{}, false
}

func readBrokers(t *table) []Broker {
	texts := t.Strings("brokers", nil)
	if len(texts) == 0 || len(texts) > maxBrokers {
		t.Reject("brokers", `needs 1 to %d addresses, as in brokers = ["tls://fog-a:8883"]`, maxBrokers)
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

func readPrefix(t *table) string {
	return readTopic(t, "prefix", protocol.DefaultPrefix, " (the gateway's id is added)")
}

func readTopic(t *table, key, fallback, hint string) string {
	const maxLength = 200
	prefix := strings.TrimSuffix(t.String(key, fallback), "/")
	invalid := func(level string) bool { return !record.ID(level).Valid() }
	if len(prefix) > maxLength || slices.ContainsFunc(strings.Split(prefix, "/"), invalid) {
		t.Reject(key, `%.70q is not a plain topic; write levels of letters, digits, "-" and "_", without +, # or $, such as "campus/north"%s`, prefix, hint)
	}
	return prefix
}

// readChoice reads one of a few words, the first of which is the default.
func readChoice[Word ~string](t *table, key string, words ...Word) Word {
	word := Word(t.String(key, string(words[0])))
	if !slices.Contains(words, word) {
		t.Reject(key, "%.70q is unknown; write one of %q", word, words)
	}
	return word
}
