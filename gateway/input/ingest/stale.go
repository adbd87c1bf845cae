package ingest

import (
	"context"
	"log/slog"
	"strings"

	"roomgate/gateway/platform/mqtt"
)

const (
	// maxStaleTopics bounds the topics that one run acts on.
	maxStaleTopics = 1000
	// wildLevels is how deep into a topic wildcards are tried; each level
	// doubles the work.
	wildLevels = 6
	// Longer topics are left alone.
	maxStaleTopicLength = 256
)

// staleSubscriptions ends those that an earlier configuration left in the session.
// MQTT cannot list them, but a message that matches no filter gives one away,
// and every filter that would match it can safely go.
type staleSubscriptions struct {
	log    *slog.Logger
	topics chan string
	seen   map[string]bool // belongs to note
	logged bool            // belongs to unsubscribe
}

// note queues a topic that matches no filter, once. It never blocks.
func (s *staleSubscriptions) note(topic string) {
	if !s.seen[topic] && len(s.seen) < maxStaleTopics && len(topic) <= maxStaleTopicLength && topic != "" && !strings.ContainsAny(topic, "+#") {
		s.seen[topic] = true
		s.topics <- topic
	}
}

func (s *staleSubscriptions) unsubscribe(ctx context.Context, conn *mqtt.Conn, topic string) error {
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
