package uplink

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/mqtt"
)

const (
	// Commands are taken at commandRate a second, in bursts of twice as many.
	commandRate = 50
	// At most maxWaiting commands, of maxWaitingBytes together, wait their turn.
	maxWaiting      = 32
	maxWaitingBytes = 4 << 20
	// maxReplies is how many wait for a broker.
	maxReplies = 256
)

var errBusy = fmt.Errorf("the gateway is busy; send at most %d commands a second, and wait for the replies to large ones", commandRate)

// Post is what the successive uplinks of one name share, since a command may
// replace the uplink that has received it: commands, replies, the connection
// between two of them, and what is kept on disk.
type Post struct {
	log      *slog.Logger
	name     record.ID
	state    *state
	greeting string
	refusals logs.Throttle
	// asked is signalled by describe, and replied by any reply.
	asked, replied chan struct{}
	commands       chan waiting
	stop           context.CancelFunc

	mu           sync.Mutex
	handler      func(context.Context, protocol.Command) protocol.Reply
	line         *line
	replies      []*reply
	waitingBytes int
	// booked is when the commands so far would have been taken at commandRate.
	booked, rebuffed time.Time
}

type waiting struct {
	protocol.Command
	size int
}

type reply struct {
	protocol.Reply
	describes bool // its result is made when it is sent
	deaths    int  // connections that have ended on it
}

// OpenPost returns the post of an uplink's name. The caller must Close it.
func OpenPost(stateDir string, name record.ID, log *slog.Logger) *Post {
	log = log.With("uplink", string(name))
	ctx, stop := context.WithCancel(context.Background())
	p := &Post{
		log: log, name: name, state: loadState(stateDir, name, log), greeting: hello + rand.Text(), stop: stop,
		asked: make(chan struct{}, 1), replied: make(chan struct{}, 1), commands: make(chan waiting, maxWaiting),
	}
	go p.work(ctx)
	return p
}

// Close signs off on a connection that no uplink has taken over. It does not
// wait for a command, which may be what is closing it.
func (p *Post) Close() {
	p.stop()
	if l := p.keep(nil); l != nil {
		l.signOff()
	}
}

// keep holds a connection, and returns the one held before.
func (p *Post) keep(l *line) (before *line) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, p.line = p.line, l
	return before
}

// attend makes u the one to serve commands, and returns the connection of its
// predecessor if that suits it.
func (p *Post) attend(u *Uplink) *line {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	p.handler = u.Commands
	p.mu.Unlock()
	l := p.keep(nil)
	if l != nil && !l.serves(u.cfg) {
		l.signOff()
		return nil
	}
	return l
}

func (p *Post) receive(m mqtt.Message) {
	if m.Retained {
		p.refusals.Warn(p.log, "ignored a command", errors.New("it is retained; clear it with an empty retained message, and send commands without that flag"))
		return
	}
	admitted, answer := p.admit()
	if !admitted && !answer {
		return
	}
	c, err := protocol.ParseCommand(m.Payload)
	c.Uplink = p.name
	switch {
	case !admitted:
		p.refuse(c, errBusy)
	case err != nil:
		p.refuse(c, err)
	case c.Command == protocol.Describe && expired(c) != nil: // Of the others, the handler knows whether they have run.
		p.refuse(c, expired(c))
	case c.Command == protocol.Describe:
		p.log.Info("command " + string(c.ID) + ": describe")
		p.post(&reply{Reply: c.Done(nil), describes: true})
		offer(p.asked, struct{}{})
	case !p.enqueue(waiting{c, len(m.Payload)}):
		p.refuse(c, errBusy)
	}
}

// admit limits the rate. Of the commands beyond it, one a second is answered.
func (p *Post) admit() (admitted, answer bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if ahead := max(p.booked.Sub(now), 0); ahead < 2*time.Second {
		p.booked = now.Add(ahead + time.Second/commandRate)
		return true, true
	}
	if now.Sub(p.rebuffed) < time.Second {
		return false, false
	}
	p.rebuffed = now
	return false, true
}

func (p *Post) enqueue(w waiting) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waitingBytes+w.size > maxWaitingBytes || !offer(p.commands, w) {
		return false
	}
	p.waitingBytes += w.size
	return true
}

func expired(c protocol.Command) error {
	if now := time.Now(); now.After(c.Expires) {
		return fmt.Errorf("the command expired at %s, and the gateway's clock says %s", c.Expires.UTC().Format(time.RFC3339), now.UTC().Format(time.RFC3339))
	}
	return nil
}

func (p *Post) work(ctx context.Context) {
	for {
		select {
		case w := <-p.commands:
			p.execute(ctx, w)
		case <-ctx.Done():
			return
		}
	}
}

func (p *Post) execute(ctx context.Context, w waiting) {
	p.mu.Lock()
	handler := p.handler
	p.waitingBytes -= w.size
	p.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case handler == nil:
		p.refuse(w.Command, errors.New("commands are off on this gateway, except describe"))
	default:
		r := handler(ctx, w.Command)
		r.ID = w.ID
		if len(r.Result) > 0 && !json.Valid(r.Result) {
			r.Result = nil
		}
		p.post(&reply{Reply: r})
	}
}

func (p *Post) refuse(c protocol.Command, err error) {
	p.refusals.Warn(p.log, fmt.Sprintf("refused command %q", c.ID), err)
	p.post(&reply{Reply: c.Failed(err)})
}

func (p *Post) post(r *reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.replies) >= maxReplies {
		p.refusals.Warn(p.log, "dropped a reply", fmt.Errorf("%d already wait for the broker", maxReplies))
		return
	}
	p.replies = append(p.replies, r)
	offer(p.replied, struct{}{})
}

func (p *Post) nextReply() *reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.replies) == 0 {
		return nil
	}
	return p.replies[0]
}

func (p *Post) dropReply() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replies[0], p.replies = nil, p.replies[1:]
}
