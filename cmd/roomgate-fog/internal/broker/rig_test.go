package broker

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

const ownerID = string(OwnerName)

// rig is an open broker without accounts.
type rig struct {
	*Broker
	t   *testing.T
	log *mqtttest.Lines
}

func open(t *testing.T, options Options) *rig {
	t.Helper()
	r := &rig{t: t, log: mqtttest.NewLines(t)}
	options.Address = netip.MustParseAddrPort("127.0.0.1:0")
	if options.StateDir == "" {
		options.StateDir = t.TempDir()
	}
	var err error
	r.Broker, err = Start(options, r.log.Logger())
	r.must(err)
	t.Cleanup(r.Stop)
	r.Open()
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) restart() *rig {
	r.Stop()
	return open(r.t, r.options)
}

// killed starts a broker on the files as they are, after damage if there is any.
func (r *rig) killed(damage func(queueDir string)) *rig {
	r.t.Helper()
	options := r.options
	for err := os.ErrNotExist; err != nil; err = os.CopyFS(options.StateDir, os.DirFS(r.options.StateDir)) {
		if !os.IsNotExist(err) { // A draft may be renamed during the copy.
			r.t.Fatal(err)
		}
		options.StateDir = r.t.TempDir()
	}
	r.Stop()
	if damage != nil {
		damage(filepath.Join(options.StateDir, "jetstream/$G/streams", string(queueStream)))
	}
	return open(r.t, options)
}

func (r *rig) connect(id string, session mqtt.Session, filters ...string) *mqtt.Conn {
	r.t.Helper()
	login := mqtt.Login{ClientID: id}
	if strings.HasPrefix(id, ownerID) {
		_, login = r.Owner()
		login.ClientID = id
	}
	conn, err := mqtt.Connect(r.t.Context(), r.Address(), login, session)
	r.must(err)
	r.t.Cleanup(conn.Abandon)
	_, err = conn.Subscribe(r.t.Context(), filters)
	r.must(err)
	return conn
}

// leave has a client subscribe in a persistent session, and go.
func (r *rig) leave(id string, filters ...string) {
	r.t.Helper()
	r.connect(id, mqtt.Session{Persistent: true}, filters...).Close()
}

// resume collects and acknowledges what comes in a persistent session, by its first word.
func (r *rig) resume(id string, filters ...string) *mqtttest.Lines {
	r.t.Helper()
	words := mqtttest.NewLines(r.t)
	r.connect(id, mqtt.Session{Persistent: true, Receive: func(m mqtt.Message) {
		word, _, _ := strings.Cut(string(m.Payload), " ")
		m.Ack()
		words.Add(word)
	}}, filters...)
	return words
}

// publish sends the numbers from first to last, each padded to size.
func (r *rig) publish(topic string, first, last, size int) {
	r.t.Helper()
	conn := r.connect(ownerID+"-publisher", mqtt.Session{})
	defer conn.Close()
	var requests []mqtt.Request
	for n := first; n <= last; n++ {
		requests = append(requests, conn.Publish(topic, fmt.Appendf(nil, "%-*d", size, n)))
	}
	for _, request := range requests {
		r.must(request.Wait(r.t.Context(), mqtttest.Patience))
	}
}

// expect waits for the numbers from first to last, in any order.
func (r *rig) expect(words *mqtttest.Lines, first, last int) {
	r.t.Helper()
	words.Until(func(got []string) bool {
		for n := last; n >= first; n-- {
			if !slices.Contains(got, fmt.Sprint(n)) {
				return false
			}
		}
		return true
	})
}

func (r *rig) queue() *Queue {
	r.t.Helper()
	queue, err := r.Queue()
	r.must(err)
	return queue
}

func (r *rig) absent() (ids []string) {
	for _, client := range r.queue().Absent {
		ids = append(ids, client.ClientID)
	}
	return ids
}

// until has the cleaner check, without its pauses, until done.
func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(mqtttest.Patience); !done(); r.must(r.cleaner.check(r.t.Context(), time.Now())) {
		if time.Now().After(deadline) {
			r.t.Fatalf("still waiting until %s: %+v\n%q", what, r.queue(), r.log.All())
		}
	}
}
