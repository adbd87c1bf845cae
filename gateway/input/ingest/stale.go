package ingest

import (
	"context"
	"log/slog"
	"strings"

	"roomgate/gateway/platform/mqtt"
)

const (
	// maxStrays bounds the topics that one run acts on.
	maxStrays = 1000
	// wildLevels is how deep into a topic wildcards are tried; each level
	// doubles the work.
	wildLevels = 6
	// Longer topics are left alone.
	maxStrayLength = 256
)

// strays ends subscriptions that an earlier configuration left in the session.
// MQTT cannot list them, but a message that matches no filter gives one away,
// and every filter that would match it can safely go.
type strays struct {
	log    *slog.Logger
	topics chan string
	seen   map[string]bool // belongs to note
	logged bool            // belongs to unsubscribe
}

func newStrays(log *slog.Logger) *strays {
	return &strays{log: log, topics: make(chan string, maxStrays), seen: map[string]bool{}}
}

// note queues a topic that matches no filter, once. It never blocks.
func (s *strays) note(topic string) {
	if !s.seen[topic] && len(s.seen) < maxStrays && len(topic) <= maxStrayLength && topic != "" && !hasWildcard(topic) {
		s.seen[topic] = true
		s.topics <- topic
	}
}

func (s *strays) unsubscribe(ctx context.Context, conn *mqtt.Conn, topic string) error {
	if !s.logged {
		s.logged = true
		s.log.Info("ending subscriptions left by an earlier configuration", "topic", topic)
	}
	return conn.Unsubscribe(ctx, filtersFor(topic))
}

// filtersFor lists the filters that match topic.
func filtersFor(topic string) []string {
	var filters []string
	stems := []string{""} // each ends in a slash, or is empty
	for depth, level := range strings.Split(topic, "/") {
		wild := depth < wildLevels && (depth > 0 || !strings.HasPrefix(level, "$"))
		var longer []string
		for _, stem := range stems {
			longer = append(longer, stem+level+"/")
			if wild {
				longer = append(longer, stem+"+/")
				filters = append(filters, stem+"#")
			}
		}
		stems = longer
	}
	for _, stem := range stems {
		filters = append(filters, strings.TrimSuffix(stem, "/"), stem+"#")
	}
	return filters
}
