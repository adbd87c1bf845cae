package broker

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/tomlfile"
)

// OwnerName is the collector's user name and client id.
const OwnerName record.ID = "roomgate-fog"

// gate checks logins, and holds back all but the owner's until the broker opens or stops.
type gate struct {
	key      tomlfile.Secret
	prefix   string
	accounts map[record.ID]Account
	server   *server.Server
	log      *slog.Logger
	refusals logs.Throttle

	once    sync.Once
	decided chan struct{}
	open    bool
	// full keeps out all but the owner.
	full atomic.Bool
}

func newGate(o Options, log *slog.Logger) *gate {
	g := &gate{key: tomlfile.Secret(rand.Text()), prefix: o.Prefix, accounts: map[record.ID]Account{}, log: log, decided: make(chan struct{})}
	for _, account := range o.Accounts {
		g.accounts[account.Name] = account
	}
	return g
}

func (g *gate) decide(open bool) {
	g.once.Do(func() {
		g.open = open
		close(g.decided)
	})
}

// Check is called by the server for each login, on that client's goroutine.
func (g *gate) Check(client server.ClientAuthentication) bool {
	if matches(client.GetOpts().Password, g.key) {
		return true
	}
	if <-g.decided; !g.open || g.full.Load() {
		// A refusal would tell the client that its password is wrong.
		_ = g.server.DisconnectClientByID(client.GetID()) // It may have hung up itself.
		return false
	}
	err := g.admit(client)
	if err != nil {
		g.refusals.Warn(g.log, "refused a login", fmt.Errorf("from %s: %w", client.RemoteAddress(), err))
	}
	return err == nil
}

func (g *gate) admit(client server.ClientAuthentication) error {
	login := client.GetOpts()
	account, known := g.accounts[record.ID(login.Username)]
	switch right := matches(login.Password, account.Password); {
	case len(g.accounts) == 0:
	case !known: // The name is left out, as it may be a password in the wrong field.
		return errors.New("no [[gateway]] or [[client]] has its username; a gateway logs in with its id")
	case !right || account.Password == "":
		return fmt.Errorf("the password of %s is wrong; compare the two password_file", account.Name)
	}
	// Whoever connects under a client id ends that session, and can clear its queue.
	connections, err := g.server.Connz(&server.ConnzOptions{CID: client.GetID()})
	if err != nil || len(connections.Conns) != 1 {
		return errors.New("it has hung up")
	}
	if holder := g.holderOf(connections.Conns[0].MQTTClient); holder != "" && holder != account.Name {
		return fmt.Errorf("its client id starts with the name of %s; give it another client_id", holder)
	}
	if known {
		client.RegisterUser(&server.User{Username: login.Username, Permissions: g.permissions(account)})
	}
	return nil
}

// holderOf returns the longest name that a client id is, or starts with before a "-".
func (g *gate) holderOf(clientID string) record.ID {
	for end := len(clientID); end > 0; end = strings.LastIndex(clientID[:end], "-") {
		if name := record.ID(clientID[:end]); end <= record.MaxIDLength && (name == OwnerName || g.accounts[name].Name != "") {
			return name
		}
	}
	return ""
}

func matches(given string, password tomlfile.Secret) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(password))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

func (g *gate) permissions(account Account) *server.Permissions {
	var own []string
	if account.Gateway {
		own = []string{g.prefix + "/" + string(account.Name) + "/#"}
	}
	return &server.Permissions{Publish: allow(slices.Concat(own, account.Publish)), Subscribe: allow(slices.Concat(own, account.Subscribe))}
}

// allow turns MQTT filters into the server's subjects.
func allow(filters []string) *server.SubjectPermission {
	// An empty list would allow everything. No MQTT topic maps to this subject.
	subjects := []string{"#"}
	for _, filter := range filters {
		subject := strings.NewReplacer("/", ".", "+", "*", "#", ">").Replace(filter)
		subjects = append(subjects, subject, strings.TrimSuffix(subject, ".>")) // "a/#" includes "a".
	}
	return &server.SubjectPermission{Allow: subjects}
}
