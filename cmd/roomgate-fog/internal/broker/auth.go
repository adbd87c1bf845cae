package broker

import (
	"crypto/rand"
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

// authenticator checks logins, and holds back all but the owner's until the broker opens or stops.
type authenticator struct {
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

func newAuthenticator(o Options, log *slog.Logger) *authenticator {
	a := &authenticator{key: tomlfile.Secret(rand.Text()), prefix: o.Prefix, accounts: map[record.ID]Account{}, log: log, decided: make(chan struct{})}
	for _, account := range o.Accounts {
		a.accounts[account.Name] = account
	}
	return a
}

func (a *authenticator) decide(open bool) {
	a.once.Do(func() {
		a.open = open
		close(a.decided)
	})
}

// Check is called by the server for each login, on that client's goroutine.
func (a *authenticator) Check(client server.ClientAuthentication) bool {
	if a.key.Matches(client.GetOpts().Password) {
		return true
	}
	<-a.decided
	if !a.open || a.full.Load() {
		// A refusal would tell the client that its password is wrong.
		_ = a.server.DisconnectClientByID(client.GetID()) // It may have hung up itself.
		return false
	}
	err := a.admit(client)
	if err != nil {
		a.refusals.Warn(a.log, "refused a login", fmt.Errorf("from %s: %w", client.RemoteAddress(), err))
	}
	return err == nil
}

func (a *authenticator) admit(client server.ClientAuthentication) error {
	login := client.GetOpts()
	account, known := a.accounts[record.ID(login.Username)]
	correct := account.Password.Matches(login.Password)
	switch {
	case len(a.accounts) == 0:
	case !known: // The name is left out, as it may be a password in the wrong field.
		return errors.New("no [[gateway]] or [[client]] has its username; a gateway logs in with its id")
	case !correct || account.Password == "":
		return fmt.Errorf("the password of %s is wrong; compare the two password_file", account.Name)
	}
	// Whoever connects under a client id ends that session, and can clear its queue.
	connections, err := a.server.Connz(&server.ConnzOptions{CID: client.GetID()})
	if err != nil || len(connections.Conns) != 1 {
		return errors.New("it has hung up")
	}
	if name := a.accountOf(connections.Conns[0].MQTTClient); name != "" && name != account.Name {
		return fmt.Errorf("its client id starts with the name of %s; give it another client_id", name)
	}
	if known {
		client.RegisterUser(&server.User{Username: login.Username, Permissions: a.permissions(account)})
	}
	return nil
}

// accountOf returns the longest name that a client id is, or starts with before a "-".
func (a *authenticator) accountOf(clientID string) record.ID {
	for end := len(clientID); end > 0; end = strings.LastIndex(clientID[:end], "-") {
		if name := record.ID(clientID[:end]); end <= record.MaxIDLength && (name == OwnerName || a.accounts[name].Name != "") {
			return name
		}
	}
	return ""
}

func (a *authenticator) permissions(account Account) *server.Permissions {
	var own []string
	if account.Gateway {
		own = []string{a.prefix + "/" + string(account.Name) + "/#"}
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
