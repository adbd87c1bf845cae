package server

import (
	"fmt"

	"roomgate/cmd/roomgate-fog/internal/broker"
)

// queue shows what the embedded broker holds, and for which absent clients.
func (t tables) queue(q *broker.Queue) {
	if q == nil {
		return
	}
	size := fmt.Sprintf("%d of %d MiB", q.Bytes>>20, q.Limit>>20)
	if q.Full {
		size += "; gateways are kept out until the collector has caught up"
	}
	t.row("Queue", size)
	if len(q.Absent) == 0 {
		return
	}
	t.row()
	t.row("ABSENT CLIENT", "AWAY SINCE", "EXPIRES", "QUEUED")
	for _, c := range q.Absent {
		t.row(c.ClientID, localTime(c.AwaySince), localTime(c.Expires), c.Queued)
	}
}
