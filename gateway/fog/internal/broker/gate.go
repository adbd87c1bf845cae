package broker

import (
	"crypto/rand"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
)

// gate holds back logins without the key until the broker opens or stops.
type gate struct {
	key     string
	once    sync.Once
	decided chan struct{}
	open    bool
}

func newGate() *gate { return &gate{key: rand.Text(), decided: make(chan struct{})} }

func (g *gate) decide(open bool) {
	g.once.Do(func() {
		g.open = open
		close(g.decided)
	})
}

// Check is called by the server for each login, on that client's goroutine.
func (g *gate) Check(client server.ClientAuthentication) bool {
	if client.GetOpts().Password == g.key {
		return true
	}
	<-g.decided
	return g.open
}
