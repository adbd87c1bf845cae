package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

func TestSendAndStatusOverTLS(t *testing.T) {
	ca, cert, key := mqtttest.NewAuthority(t).Files("127.0.0.1")
	dir := writeFiles(t, map[string]string{
		"password": "hunter2", "sensor.toml": "id = 'a'", "lab.model": strings.Repeat("m", 100<<10), "longest.model": strings.Repeat("m", protocol.MaxModel),
		"fog.toml": fmt.Sprintf("[collector]\nstate_dir = 'state'\n[listen]\naddress = '127.0.0.1:0'\ncert_file = %q\nkey_file = %q\n"+
			"[[gateway]]\nid = 'gw'\npassword_file = 'password'\n", cert, key),
	})
	config := "--config=" + filepath.Join(dir, "fog.toml")
	log := start(t, []string{config}, io.Discard)
	broker := mqtt.Broker{TLS: true, Address: regexp.MustCompile(`tls://([\d.:]+)`).FindStringSubmatch(log.Await("listening"))[1]}
	authority, _ := os.ReadFile(ca)
	login := mqtt.Login{ClientID: "gw", Username: "gw", Password: "hunter2", TLS: &tls.Config{RootCAs: x509.NewCertPool()}}
	login.TLS.RootCAs.AppendCertsFromPEM(authority)
	replier := subscribe(t, broker, mqtt.Visitor(login), "roomgate/gw/unused", func(mqtt.Message) {})
	subscribe(t, broker, login, "roomgate/gw/command", func(m mqtt.Message) {
		c, _ := protocol.ParseCommand(m.Payload)
		reply := c.Done(fmt.Appendf(nil, `"%s %s%s%s %d"`, c.Command, c.Room, c.Sensor, c.Output, len(c.Model)+len(c.TOML)+int(c.To.Sub(c.From).Hours())))
		if c.Value != nil {
			reply = c.Failed(fmt.Errorf("%v is too low", *c.Value))
		}
		replier.Publish("roomgate/gw/reply", protocol.Marshal(reply))
	})

	t.Chdir(dir)
	for words, want := range map[string]string{
		"gw describe": "describe  0", "gw resend 6h now lab": "resend lab 6", "gw resend 2026-03-01 2026-03-02": "resend  24",
		"gw deploy_sensor sensor.toml": "deploy_sensor  8", "gw install-model lab lab.model": "install_model lab 102400",
		"gw install_model lab longest.model": "install_model lab 1048576",
		"gw remove_sensor a":                 "remove_sensor a", "gw pause_sensor a": "pause_sensor a", "gw resume_sensor a": "resume_sensor a",
		"gw set_output fan -2.5": "gw refused: -2.5 is too low", "absent describe": "no reply from absent",
	} {
		timeout := mqtttest.Patience
		if strings.HasPrefix(words, "absent") {
			timeout = 2 * time.Second
		}
		args := append([]string{"send", config, "--timeout", timeout.String()}, strings.Fields(words)...)
		if status, printed := run(t, args...); !strings.Contains(printed, want) || status == 2 {
			t.Errorf("%s: status %d\n%s", words, status, printed)
		}
	}

	replier.Publish("roomgate/gw/sensors/air", protocol.Marshal(protocol.Descriptor{Gateway: "gw", Sensor: "air", Health: "failing", Problem: "\x1b[2J"}))
	replier.Publish(topic, []byte(strings.Replace(payload("e", 1), `"new"`, `"occupancy":{"count":8,"occupied":true},"new"`, 1)))
	want := regexp.MustCompile(`(?s)floor 1 +- +- +- +1 stale\n.*\nair +gw +failing: \\x1b`)
	for deadline := time.Now().Add(mqtttest.Patience); ; {
		if _, printed := run(t, "status", config); want.MatchString(printed) {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(printed)
		}
	}
}
