// Command relay is the least that does the benchmark's job: paho and bbolt, a
// commit every 50 ms, and a join without order, timeouts, history or a model.
// It is a yardstick, and never reads its file back.
//
//	relay IN-BROKER OUT-BROKER FILE
package main

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"log"
	"net"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	bolt "go.etcd.io/bbolt"
)

const (
	commitEvery  = 50 * time.Millisecond
	sensorsARoom = 4
)

type slot struct {
	Room  string `json:"room"`
	Stamp int64  `json:"ts"`
}

type transaction struct {
	slot
	Values map[string]float64 `json:"values"`
}

type relay struct {
	db      *bolt.DB
	out     mqtt.Client
	waiting map[slot]*waiting
	lastKey uint64
	// sent holds the keys of readings whose transaction has been published.
	sent []sent
}

type waiting struct {
	values map[string]float64
	keys   [][]byte
}

type sent struct {
	keys  [][]byte
	token mqtt.Token
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: relay IN-BROKER OUT-BROKER FILE")
	}
	runtime.GOMAXPROCS(1)
	db, err := bolt.Open(os.Args[3], 0o600, &bolt.Options{NoFreelistSync: true})
	must(err)
	r := &relay{db: db, out: connect(os.Args[2], "relay-out"), waiting: map[slot]*waiting{}}
	inbox := make(chan mqtt.Message, 4096)
	wait(connect(os.Args[1], "relay-in").Subscribe("in/+/+", 1, func(_ mqtt.Client, m mqtt.Message) { inbox <- m }))
	for range time.Tick(commitEvery) {
		messages := make([]mqtt.Message, len(inbox))
		for i := range messages {
			messages[i] = <-inbox
		}
		if len(messages) > 0 {
			r.pass(messages)
		}
	}
}

// pass stores messages, acknowledges them, and publishes what they complete.
func (r *relay) pass(messages []mqtt.Message) {
	var whole []slot
	must(r.db.Update(func(tx *bolt.Tx) error {
		readings, err := tx.CreateBucketIfNotExists([]byte("readings"))
		must(err)
		readings.FillPercent = 1
		for ; len(r.sent) > 0 && isDone(r.sent[0].token); r.sent = r.sent[1:] {
			for _, key := range r.sent[0].keys {
				must(readings.Delete(key))
			}
		}
		for _, m := range messages {
			r.lastKey++
			key := binary.BigEndian.AppendUint64(nil, r.lastKey)
			must(readings.Put(key, append([]byte(m.Topic()+" "), m.Payload()...)))
			if s, isWhole := r.join(m, key); isWhole {
				whole = append(whole, s)
			}
		}
		return nil
	}))
	for _, s := range whole {
		text, err := json.Marshal(transaction{s, r.waiting[s].values})
		must(err)
		r.sent = append(r.sent, sent{r.waiting[s].keys, r.out.Publish("out/"+s.Room, 1, false, text)})
		delete(r.waiting, s)
	}
	for _, m := range messages {
		m.Ack()
	}
}

func (r *relay) join(m mqtt.Message, key []byte) (s slot, isWhole bool) {
	var fields map[string]float64
	must(json.Unmarshal(m.Payload(), &fields))
	room, quantity, _ := strings.Cut(strings.TrimPrefix(m.Topic(), "in/"), "/")
	s = slot{room, int64(fields["ts"])}
	w := r.waiting[s]
	if w == nil {
		w = &waiting{values: map[string]float64{}}
		r.waiting[s] = w
	}
	w.values[quantity], w.keys = fields[quantity], append(w.keys, key)
	return s, len(w.keys) == sensorsARoom
}

// buffered spares paho a system call for each byte of a header.
type buffered struct {
	net.Conn
	in *bufio.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.in.Read(p) }

func connect(address, id string) mqtt.Client {
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(address).SetClientID(id).
		SetCleanSession(false).SetAutoReconnect(false).SetAutoAckDisabled(true).
		SetCustomOpenConnectionFn(func(*url.URL, mqtt.ClientOptions) (net.Conn, error) {
			conn, err := net.Dial("tcp", address)
			return buffered{conn, bufio.NewReader(conn)}, err
		}))
	wait(client.Connect())
	return client
}

func wait(token mqtt.Token) {
	token.Wait()
	must(token.Error())
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func isDone(token mqtt.Token) bool {
	select {
	case <-token.Done():
		return token.Error() == nil
	default:
		return false
	}
}
