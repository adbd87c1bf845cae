package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

const topic = "roomgate/gw/tx/cp/1/lab"

func payload(epoch string, seq int) string {
	return fmt.Sprintf(`{"v":1, "gateway":"gw","epoch":%q,"seq":%d,"time":"2026-03-02T09:15:00Z","building":"cp","floor":"1","room":"lab","new":1.0}`, epoch, seq)
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// subscribe connects as a gateway, and passes on what comes on one of its topics.
func subscribe(t *testing.T, broker mqtt.Broker, login mqtt.Login, filter string, receive func(mqtt.Message)) *mqtt.Conn {
	conn, err := mqtt.Connect(t.Context(), broker, login, mqtt.Session{MaxPayload: protocol.MaxMessage, Receive: func(m mqtt.Message) {
		receive(m)
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	if refused, err := conn.Subscribe(t.Context(), []string{filter}); err != nil || refused != nil {
		t.Fatal(refused, err)
	}
	return conn
}

// start runs the collector until the test ends.
func start(t *testing.T, flags []string, out io.Writer) (log *mqtttest.Lines) {
	log = mqtttest.NewLines(t)
	mqtttest.Go(t, func(ctx context.Context) { cli.Run(ctx, rootCommand(), append(flags, "--format", "json"), out, log) })
	return log
}

// run returns a command's exit status, and all that it has printed.
func run(t *testing.T, args ...string) (status int, printed string) {
	var output strings.Builder
	status = cli.Run(t.Context(), rootCommand(), args, &output, &output)
	return status, output.String()
}
