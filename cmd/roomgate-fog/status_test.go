package main

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

func TestStatusNamesAnAbsentClient(t *testing.T) {
	stateDir, out := "--state-dir="+t.TempDir(), mqtttest.NewLines(t)
	log := start(t, []string{stateDir, "--listen=127.0.0.1:0"}, out)
	broker := mqtt.Broker{Address: regexp.MustCompile(`tcp://([\d.:]+)`).FindStringSubmatch(log.Await("listening"))[1]}
	conn, err := mqtt.Connect(t.Context(), broker, mqtt.Login{ClientID: "tried\x1b[2J"}, mqtt.Session{Persistent: true})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Subscribe(t.Context(), []string{"roomgate/+/tx/#"}); err != nil {
		t.Fatal(err)
	}
	conn.Close()
	subscribe(t, broker, mqtt.Login{ClientID: "gw"}, "roomgate/gw/command", func(mqtt.Message) {}).Publish(topic, []byte(payload("e", 1)))
	out.Wait(1)

	for asJSON, want := range map[bool]*regexp.Regexp{
		false: regexp.MustCompile(`Queue +0 of \d+ MiB\n\nABSENT CLIENT +AWAY SINCE +EXPIRES +QUEUED\ntried\\x1b\[2J +[-\d :]+ 1\n\n`),
		true:  regexp.MustCompile(`"absent_clients": \[\s+{\s+"client_id": "tried\\u001b\[2J",[^}]+"queued": 1\s+}\s+]`),
	} {
		for deadline := time.Now().Add(mqtttest.Patience); ; {
			status, printed := run(t, "status", stateDir, fmt.Sprint("--json=", asJSON))
			if status != 0 || time.Now().After(deadline) {
				t.Fatal(printed)
			}
			if want.MatchString(printed) {
				break
			}
		}
	}
}
