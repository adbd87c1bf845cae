package uplink

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/internal/wire"
	"roomgate/gateway/record"
)

func TestReceipts(t *testing.T) {
	// "+a1" enters seq 1 of epoch a, "a1-2" is a receipt, "{}" an empty one, and
	// "." takes two seconds. What leaves is a seq, "gap" or "probe".
	for _, tc := range []struct{ name, events, want string }{
		{"in order", "+a1 +a2 a1-2", "1 2 through:2"},
		{"a later range first", "+a1 +a2 +a3 a2-3 a1-1", "1 2 3 through:3"},
		{"another store's epoch", "+b1 +b2 a1-2", "1 2"},
		{"across a restart", "+a1 +b2 b1-2 a1-1", "1 2 through:2"},
		{"records yet to be made", "+a1 a1-9 +a2", "1 through:1 2"},
		{"no collector", "+a1 +a2 . . . . . .", "1 2 probe probe probe"},
		{"one answers the probe", "+a1 +a2 +a3 . . a1-1 . .", "1 2 3 probe through:1 2 3"},
		{"one says hello, and goes", "+a1 +a2 . . {} . . .", "1 2 probe 1 2 probe"},
		{"a slow one", "+a1 +a2 +a3 . a1-1 . a2-2 . a3-3", "1 2 3 through:1 through:2 through:3"},
		{"a hole", "+a1 +a2 +a3 a1-1 a3-3 . .", "1 2 3 through:1 2"},
		{"a gap waits for a listener", "+a4 . . a4-4", "gap 4 probe gap through:4"},
	} {
		l, now := ledger{byReceipt: true}, time.Unix(1, 0)
		var got []string
		for event := range strings.FieldsSeq(tc.events) {
			var epoch rune
			var r wire.Range
			now = now.Add(time.Millisecond)
			if _, err := fmt.Sscanf(event, "+%c%d", &epoch, &r.First); err == nil {
				l.add(pipeline.Queued{Seq: r.First, JSON: fmt.Appendf(nil, `{"epoch":"%c"}`, epoch)})
			} else if _, err := fmt.Sscanf(event, "%c%d-%d", &epoch, &r.First, &r.Last); err == nil || event == "{}" {
				l.receive(wire.Receipt{Epoch: record.Epoch(epoch), Ranges: []wire.Range{r}}, now)
			} else {
				now = now.Add(2 * time.Second)
				if probe, _ := l.chase(now, receiptPatience); probe != nil {
					got = append(got, "probe")
				}
			}
			for e := l.first(due); e != nil; e = l.first(due) {
				got = append(got, map[bool]string{true: "gap", false: fmt.Sprint(e.Seq)}[e.gap != nil])
				l.acknowledge(e, now)
			}
			if through := l.settle(now); through > 0 {
				got = append(got, fmt.Sprint("through:", through))
			}
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}
