package broker

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"roomgate/gateway/platform/disk"
)

// session is a client's subscriptions, and its place in the queue.
type session struct {
	clientID string
	// awaySince is zero for a client that is there, and for the owner.
	awaySince time.Time
	queued    uint64
	// needs is the oldest message that it has not acknowledged, or else the queue's last.
	needs uint64
	// subjects are its subscriptions, if it outlasts a connection.
	subjects []string
}

func (s session) isOwner() bool { return s.clientID == string(OwnerName) }

// listSessions returns all sessions, those away longest first.
func (c *cleaner) listSessions(now time.Time) ([]session, error) {
	// In this order, a subscription that is missed begins after the last message.
	queue, err := c.store.info(queueStream)
	if err != nil {
		return nil, err
	}
	stored, err := c.store.sessions()
	if err != nil {
		return nil, err
	}
	consumers, err := c.store.consumers(queueStream)
	if err != nil {
		return nil, err
	}
	connected := map[string]bool{}
	for _, conn := range c.connections() {
		connected[conn.MQTTClient] = true
	}
	var sessions []session
	away := map[string]time.Time{}
	for id, record := range stored {
		s := session{clientID: id, needs: queue.State.LastSeq}
		if !record.Clean {
			s.subjects = slices.Collect(maps.Keys(record.Subscriptions))
		}
		for _, config := range record.Consumers {
			if err := c.addSubscription(&s, consumers[config.Durable], config.FilterSubject); err != nil {
				return nil, err
			}
		}
		if !connected[id] && !record.Clean && !s.isOwner() {
			s.awaySince = cmp.Or(c.away.since[id], now.UTC().Truncate(time.Second))
			away[id] = s.awaySince
		}
		sessions = append(sessions, s)
	}
	slices.SortFunc(sessions, func(a, b session) int {
		return cmp.Or(cmp.Or(a.awaySince, now).Compare(cmp.Or(b.awaySince, now)), cmp.Compare(a.clientID, b.clientID))
	})
	if err := c.away.set(away); err != nil {
		c.faults.Warn(c.log, "a restart will give the embedded broker's absent clients more time", err)
	}
	return sessions, nil
}

// addSubscription adds one subscription to a session. It looks the next message up, as
// the server's count of those that wait may be behind.
func (c *cleaner) addSubscription(s *session, consumer *server.ConsumerInfo, filter string) error {
	from := uint64(1)
	if consumer != nil {
		from = consumer.AckFloor.Stream + 1
		s.queued += consumer.NumPending + uint64(consumer.NumAckPending)
	}
	if from >= s.needs {
		return nil
	}
	m, err := c.store.next(queueStream, from, filter)
	if m != nil {
		s.needs = min(s.needs, m.Sequence)
	}
	return err
}

func (c *cleaner) connections() []*server.ConnInfo {
	list, err := c.server.Connz(&server.ConnzOptions{Limit: math.MaxInt32})
	if err != nil { // Only wrong options cause one.
		return nil
	}
	return slices.DeleteFunc(list.Conns, func(conn *server.ConnInfo) bool { return conn.MQTTClient == "" })
}

// absences keeps, across restarts, since when each client has been away. The
// server knows only when one came.
type absences struct {
	path  string
	since map[string]time.Time
}

// loadAbsences begins anew if the file is missing or damaged, which only delays expiry.
func loadAbsences(stateDir string) absences {
	a := absences{path: filepath.Join(stateDir, "absent-clients.json")}
	if disk.ReadJSON(a.path, &a.since) != nil {
		a.since = nil
	}
	return a
}

func (a *absences) set(since map[string]time.Time) error {
	if maps.EqualFunc(a.since, since, time.Time.Equal) {
		return nil
	}
	a.since = since
	return disk.ReplaceJSON(a.path, since)
}

// Queue is what the broker holds. Its JSON is a promise to users.
type Queue struct {
	Bytes uint64 `json:"bytes"`
	Limit uint64 `json:"limit_bytes"`
	// Full is set while the collector's backlog keeps the other clients out.
	Full bool `json:"full"`
	// Absent lists those away longest first.
	Absent []AbsentClient `json:"absent_clients"`
}

// AbsentClient has a session, and no connection.
type AbsentClient struct {
	ClientID  string    `json:"client_id"`
	AwaySince time.Time `json:"away_since"`
	Expires   time.Time `json:"expires"`
	// Queued counts the messages that wait for it.
	Queued uint64 `json:"queued"`
}

// Queue looks at every session, and so is too slow to call often.
func (b *Broker) Queue() (*Queue, error) {
	c := b.cleaner
	c.mu.Lock()
	defer c.mu.Unlock()
	sessions, err := c.listSessions(time.Now())
	if err != nil {
		return nil, err
	}
	info, err := c.store.info(queueStream)
	if err != nil {
		return nil, err
	}
	queue := &Queue{Bytes: info.State.Bytes, Limit: c.limit(info.State.Bytes), Full: c.auth.full.Load(), Absent: []AbsentClient{}}
	for _, s := range sessions {
		if !s.awaySince.IsZero() {
			queue.Absent = append(queue.Absent, AbsentClient{fmt.Sprintf("%.200s", s.clientID), s.awaySince, c.expiry(s).UTC().Truncate(time.Second), s.queued})
		}
	}
	return queue, nil
}
