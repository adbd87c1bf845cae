package broker

import (
	"fmt"
	"time"
)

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
