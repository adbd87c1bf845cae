package mqtt

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// playBacklog acts out a connection: "m" is a message and "q" one at QoS 0, each
// taking a millisecond unless a time follows; "ack" acknowledges all; "ping" and
// "pong" are a ping and its answer, and "?" both; a time is a pause. It returns
// "w" for each message that has waited, "l" for a live one, and "!" for an end.
func playBacklog(hasSession bool, story string) string {
	var told strings.Builder
	b, now, unacked := newBacklog(), time.Now(), 0
	b.wrote([]byte{packets.Connect << 4}, now)
	b.connected(hasSession, now)
	for word := range strings.FieldsSeq(strings.ReplaceAll(story, "?", " ping pong ")) {
		switch {
		case word == "ack":
			b.wrote(bytes.Repeat([]byte{packets.Puback << 4, 2, 0, 1}, unacked), now)
			unacked = 0
		case word == "ping":
			b.wrote([]byte{packets.Pingreq << 4, 0}, now)
		case word == "pong":
			if b.answered(now) {
				told.WriteString("!")
			}
		case word[0] == 'm' || word[0] == 'q':
			if word[0] == 'm' {
				unacked++
			}
			told.WriteString(map[bool]string{true: "w", false: "l"}[b.arrived(word[0] == 'm', now)])
			took, _ := time.ParseDuration(word[1:])
			now = now.Add(max(took, time.Millisecond))
			b.taken(now)
		default:
			pause, _ := time.ParseDuration(word)
			now = now.Add(pause)
		}
	}
	return told.String()
}

func TestWaitedIsToldFromLive(t *testing.T) {
	ten, window := strings.Repeat("m ", 10), strings.Repeat("m ", 300)
	for _, tc := range []struct{ name, story, want string }{
		{"no backlog", "??? m 1h m", "!ll"},
		{"a backlog", "m m m ack ??? m", "www!l"},
		{"a broker without room may have more", "m m ??? 1m ack m m ack ??? m", "wwww!l"},
		{"one that is slow to fetch it", "?? m m ? ack ?? m m ack ??? m", "wwww!l"},
		{"one that fetches a window at a time", strings.Repeat(window+"ack ? ", 4) + "??? m", strings.Repeat("w", 1200) + "!l"},
		{"a flood that goes on is live", strings.Repeat(window+"ack ? ", 303) + "m", strings.Repeat("w", 303*300) + "!l"},
		{"live traffic does not keep it open", "m m m ack ping m pong ack ping m pong ack ping m pong m", "wwwwww!l"},
		{"a short hold-up", "??? m2s m m", "!lll"},
		{"a long one", "??? m1m m m ack ??? m", "!lww!l"},
		{"many short ones", "??? m2s m2s m2s m2s", "!lllw"},
		{"a stream that keeps up", "??? m2s m2s ack ? m2s m2s ack ? m", "!lllll"},
		{"an answer that has waited itself", "m ack ?? ping q1m pong q ??? q", "www!l"},
		{"live traffic from afar", "m ack ping m m pong ack ping m pong ack ping m pong ack ping m pong m", "wwwwww!l"},
		{"acknowledgements are withheld", "??? " + ten + "1m ack m", "!llllllllllw"},
		{"and QoS 0 overtakes", "??? " + ten + "1m q ack m", "!llllllllllww"},
		{"also with a window of one", "??? m 1m q ack m", "!lww"},
	} {
		if got := playBacklog(true, tc.story); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
	if got := playBacklog(false, "? m"); got != "!l" {
		t.Errorf("in a new session: got %s", got)
	}
}

// Prompt acknowledgements never fill a broker's window with live traffic, so they show little of its size.
func TestBacklogAndThenLiveTraffic(t *testing.T) {
	const ms = time.Millisecond
	for _, tc := range []struct {
		window, backlog int
		roundTrip, gap  time.Duration
	}{
		{20, 0, ms, 5 * ms}, {20, 0, 100 * ms, 50 * ms}, {20, 0, 600 * ms, 200 * ms}, {1000, 0, 100 * ms, 10 * ms},
		{20, 0, ms, 4 * ms}, {20, 0, ms, 13 * ms}, {20, 0, ms / 10, 30 * ms}, {1000, 0, ms, 2 * ms},
		{20, 300, 100 * ms, 50 * ms}, {1, 30, ms, 200 * ms}, {1, 30, 100 * ms, time.Second}, {3, 30, 100 * ms, 200 * ms},
	} {
		t.Run(fmt.Sprint(tc), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var oldAsLive, liveAsOld, live atomic.Int32
				broker := newFarBroker(tc.window, tc.roundTrip)
				for range tc.backlog {
					broker.queue <- []byte("old")
				}
				broker.connect(t, Session{Persistent: true, CaughtUp: func() {}, Receive: func(m Message) {
					switch text := string(m.Payload); {
					case text == "old" && !m.Waited:
						oldAsLive.Add(1)
					case text == "live" && m.Waited:
						liveAsOld.Add(1)
					case text == "live":
						live.Add(1)
					}
					time.AfterFunc(25*ms, m.Ack)
				}})
				dice := rand.New(rand.NewPCG(1, 1))
				for began := time.Now(); time.Since(began) < 30*time.Second; time.Sleep(tc.gap*9/10 + time.Duration(dice.Int64N(int64(tc.gap/5)))) {
					if time.Since(began) < 15*time.Second {
						broker.queue <- []byte("either")
					} else {
						broker.queue <- []byte("live")
					}
				}
				if oldAsLive.Load() > 0 || liveAsOld.Load() > 0 || live.Load() == 0 {
					t.Errorf("%d old ones passed for live, and %d live ones for old; %d were live", oldAsLive.Load(), liveAsOld.Load(), live.Load())
				}
			})
		})
	}
}
