package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

const topic = "roomgate/gw/tx/cp/1/lab"

func payload(epoch string, seq int) string {
	return fmt.Sprintf(`{"v":1, "gateway":"gw","epoch":%q,"seq":%d,"time":"2026-03-02T09:15:00Z","building":"cp","floor":"1","room":"lab","new":1.0}`, epoch, seq)
}

func start(t *testing.T, flags Flags, out io.Writer) (log *mqtttest.Lines, stop func()) {
	log = mqtttest.NewLines(t)
	flags.Prefix, flags.Format = "roomgate", "json"
	return log, mqtttest.Go(t, func(ctx context.Context) {
		if err := Run(ctx, flags, "dev", out, log); err != nil {
			log.Add(err.Error())
		}
	})
}

func TestPrintsEachRecordOnce(t *testing.T) {
	flags := Flags{StateDir: t.TempDir(), Listen: "127.0.0.1:0"}
	for _, epoch := range []string{"first-start", "second-start"} {
		out := mqtttest.NewLines(t)
		log, stop := start(t, flags, out)
		_, address, _ := strings.Cut(strings.TrimRight(log.Await("listening"), ")\n"), "tcp://")
		conn, err := mqtt.Connect(t.Context(), mqtt.Broker{Address: address}, mqtt.Login{ClientID: "gw"}, mqtt.Session{})
		if err != nil {
			t.Fatal(err)
		}
		want := []string{payload(epoch, 1), payload(epoch, 2), payload(epoch+"-b", 1)}
		for _, message := range []string{
			want[0], "\x1b[2J", "{}", "null", "", strings.Repeat(" ", 300<<10) + payload(epoch, 9), want[0], want[1] + "\r\n", want[0], want[2],
		} {
			if err := conn.Send(t.Context(), topic, []byte(message), mqtttest.Patience); err != nil {
				t.Fatal(err)
			}
		}
		if got := out.Wait(3); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		conn.Close()
		stop()
		if log.Count("refused a message") != 3 || log.Count("\x1b") > 0 || len(log.All()) != 5 {
			t.Errorf("log: %q", log.All())
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestRecordThatCannotBePrintedIsKept(t *testing.T) {
	broker := mqtttest.Start(t, mqtttest.Options{Redeliver: time.Second})
	flags := Flags{Broker: broker.Address().String()}
	log, _ := start(t, flags, fullDisk{})
	log.Await("connected")
	broker.Publish(topic, payload("e", 1))
	log.Await("disk full")

	out := mqtttest.NewLines(t)
	start(t, flags, out)
	if got := out.Wait(1)[0]; got != payload("e", 1) {
		t.Errorf("got %s", got)
	}
}

func TestCheck(t *testing.T) {
	for flags, want := range map[Flags]string{
		{StateDir: "d"}:                            "",
		{StateDir: "d", Listen: "[::1]:0"}:         "",
		{StateDir: "d", Listen: "localhost:1884"}:  "",
		{Broker: "tls://fog"}:                      "",
		{Listen: "127.0.0.1:1", Config: "absent"}:  "no such file",
		{Broker: "tcp://a", Shard: "1/2"}:          "--state-dir is missing",
		{StateDir: "d", Shard: "1/2"}:              "join one",
		{StateDir: "d", Shard: "3/2"}:              "is no share",
		{StateDir: "d", Listen: ":1883"}:           "no credentials",
		{StateDir: "d", Listen: "0.0.0.0:1883"}:    "no credentials",
		{Broker: "tcp://a", Listen: "127.0.0.1:1"}: "only one",
		{Broker: "fog:1883"}:                       "does not start with tcp:",
		{Broker: "tcp://fog:99999"}:                "port outside",
		{Broker: "tcp://me:hunter2@fog"}:           "user or password",
	} {
		flags.Prefix, flags.Format = "campus/north", "text"
		_, err := Load(flags)
		if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%+v: got %v, want %q", flags, err, want)
		}
	}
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
	conn, err := mqtt.Connect(t.Context(), broker, login, mqtt.Session{Receive: func(m mqtt.Message) {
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

func TestShardsDivideMoreGatewaysThanOneClientMayFollow(t *testing.T) {
	const gateways = 80
	broker := mqtttest.Start(t, mqtttest.Options{TLS: true, Username: "fog", Password: "hunter2", Redeliver: time.Second})
	ca, _, _ := broker.Authority.Files("unused")
	dir := writeFiles(t, map[string]string{
		"password": "hunter2",
		"fog.toml": fmt.Sprintf("[join]\nbrokers = [%q]\nusername = 'fog'\npassword_file = 'password'\nca_file = %q\n", broker.Address(), ca),
	})
	prompts := mqtttest.NewLines(t)
	subscribe(t, broker.Address(), broker.Login("gateways"), "roomgate/+/receipt", func(m mqtt.Message) {
		if string(m.Payload) == "{}" {
			prompts.Add(m.Topic)
		}
	})
	for i := range gateways {
		broker.Retain(fmt.Sprintf("roomgate/gw-%d/status", i), "online")
	}
	publishAll := func(seq int) {
		for i := range gateways {
			broker.Publish(fmt.Sprintf("roomgate/gw-%d/tx/cp", i), strings.Replace(payload("e", seq), `"gw"`, fmt.Sprintf(`"gw-%d"`, i), 1))
		}
	}
	startBoth := func(out io.Writer) (stop func()) {
		_, first := start(t, Flags{Config: filepath.Join(dir, "fog.toml"), StateDir: filepath.Join(dir, "1"), Shard: "1/2"}, out)
		_, second := start(t, Flags{Config: filepath.Join(dir, "fog.toml"), StateDir: filepath.Join(dir, "2"), Shard: "2/2"}, out)
		return func() { first(); second() }
	}
	out := mqtttest.NewLines(t)
	stop := startBoth(out)
	prompts.Wait(gateways)
	publishAll(1)
	out.Wait(gateways)
	stop()
	publishAll(2) // These wait in the sessions.
	stop = startBoth(out)
	out.Wait(2 * gateways)
	stop()
	if lines := out.All(); len(lines) != 2*gateways || len(slices.Compact(slices.Sorted(slices.Values(lines)))) != len(lines) {
		t.Errorf("%d lines, or some twice", len(lines))
	}
}

// With no retained status, the broker looks to a shard as RabbitMQ does.
func TestShardFindsAGatewayByItsRecords(t *testing.T) {
	broker, out := mqtttest.Start(t, mqtttest.Options{}), mqtttest.NewLines(t)
	for _, shard := range []string{"1/2", "2/2"} {
		start(t, Flags{Broker: broker.Address().String(), StateDir: t.TempDir(), Shard: shard}, out)
	}
	for deadline, offer := time.Now().Add(mqtttest.Patience), time.Tick(100*time.Millisecond); len(out.All()) == 0; <-offer {
		broker.Publish(topic, payload("e", 1))
		if time.Now().After(deadline) {
			t.Fatal("no shard has found the gateway")
		}
	}
}
