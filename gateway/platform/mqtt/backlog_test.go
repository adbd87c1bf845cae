package mqtt

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// playBacklog acts out a connection: "m" is a message and "q" one at QoS 0, each
// taking a millisecond unless a time follows; "ack" acknowledges all; "ping" and
// "pong" are a ping and its answer, and "?" both; a time is a pause. It returns
// "w" for each message that has waited, "l" for a live one, and "!" for an end.
func playBacklog(hasSession bool, story string) (told string) {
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
				told += "!"
			}
		case word[0] == 'm' || word[0] == 'q':
			if word[0] == 'm' {
				unacked++
			}
			told += map[bool]string{true: "w", false: "l"}[b.arrived(word[0] == 'm', now)]
			took, _ := time.ParseDuration(word[1:])
			now = now.Add(max(took, time.Millisecond))
			b.taken(now)
		default:
			pause, _ := time.ParseDuration(word)
			now = now.Add(pause)
		}
	}
	return told
}

func TestWaitedIsToldFromLive(t *testing.T) {
	ten := strings.Repeat("m ", 10)
	for _, tc := range []struct{ name, story, want string }{
		{"no backlog", "??? m 1h m", "!ll"},
		{"a backlog", "m m m ack ??? m", "www!l"},
		{"a broker without room may have more", "m m ??? 1m ack m m ack ??? m", "wwww!l"},
		{"one that is slow to fetch it", "?? m m ? ack ?? m m ack ??? m", "wwww!l"},
		{"live traffic does not keep it open", "m m m ack ping m pong ack ping m pong ack ping m pong m", "wwwwww!l"},
		{"a short hold-up", "??? m2s m m", "!lll"},
		{"a long one", "??? m1m m m ack ??? m", "!lww!l"},
		{"many short ones", "??? m2s m2s m2s m2s", "!lllw"},
		{"a stream that keeps up", "??? m2s m2s ack ? m2s m2s ack ? m", "!lllll"},
		{"an answer that has waited itself", "m ack ?? ping q1m pong q ??? q", "www!l"},
		{"acknowledgements are withheld", "??? " + ten + "1m ack m", "!llllllllllw"},
		{"and QoS 0 overtakes", "??? " + ten + "1m q ack m", "!llllllllllww"},
	} {
		if got := playBacklog(true, tc.story); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
	if got := playBacklog(false, "? m"); got != "!l" {
		t.Errorf("in a new session: got %s", got)
	}
}
