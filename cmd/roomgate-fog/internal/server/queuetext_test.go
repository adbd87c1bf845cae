package server

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

func TestStatusNamesAnAbsentClient(t *testing.T) {
	options, out := Options{StateDir: t.TempDir(), Listen: "127.0.0.1:0"}, mqtttest.NewLines(t)
	log, _ := start(t, options, out)
	broker := mqtt.Broker{Address: regexp.MustCompile(`tcp://([\d.:]+)`).FindStringSubmatch(log.Await("listening"))[1]}
	conn, err := mqtt.Connect(t.Context(), broker, mqtt.Login{ClientID: "tried\x1b[2J"}, mqtt.Session{Persistent: true})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Subscribe(t.Context(), []string{"roomgate/+/tx/#"}); err != nil {
		t.Fatal(err)
	}
	conn.Close()
	attend(t, broker, mqtt.Login{ClientID: "gw"}, "roomgate/gw/command", func(mqtt.Message) {}).Publish(topic, []byte(payload("e", 1)))
	out.Wait(1)

	for asJSON, want := range map[bool]*regexp.Regexp{
		false: regexp.MustCompile(`Queue +0 of \d+ MiB\n\nABSENT CLIENT +AWAY SINCE +EXPIRES +QUEUED\ntried\\x1b\[2J +[-\d :]+ 1\n\n`),
		true:  regexp.MustCompile(`"absent_clients": \[\s+{\s+"client_id": "tried\\u001b\[2J",[^}]+"queued": 1\s+}\s+]`),
	} {
		var printed strings.Builder
		for deadline := time.Now().Add(mqtttest.Patience); !want.MatchString(printed.String()); {
			printed.Reset()
			if err := Status(t.Context(), options, asJSON, &printed); err != nil || time.Now().After(deadline) {
				t.Fatalf("%v\n%s", err, &printed)
			}
		}
	}
}
