package fog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/internal/brokertest"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/link"
)

const topic = "roomgate/gw/tx/cp/1/lab"

func payload(epoch string, seq int) string {
	return fmt.Sprintf(`{"v":1, "gateway":"gw","epoch":%q,"seq":%d,"time":"2026-03-02T09:15:00Z","room":"lab","new":1.0}`, epoch, seq)
}

func start(t *testing.T, options Options, out io.Writer) (log *brokertest.Lines, stop func()) {
	log = brokertest.NewLines(t)
	options.Prefix, options.Format = "roomgate", JSON
	return log, brokertest.Go(t, func(ctx context.Context) {
		if err := Run(ctx, options, out, log); err != nil {
			log.Add(err.Error())
		}
	})
}

func TestPrintsEachRecordOnce(t *testing.T) {
	options := Options{StateDir: t.TempDir(), Listen: "127.0.0.1:0"}
	for _, epoch := range []string{"first-start", "second-start"} {
		out := brokertest.NewLines(t)
		log, stop := start(t, options, out)
		_, address, _ := strings.Cut(strings.TrimRight(log.Await("listening"), ")\n"), "tcp://")
		conn, err := link.Connect(t.Context(), config.Broker{Address: address}, config.Login{ClientID: "gw"}, link.Session{})
		if err != nil {
			t.Fatal(err)
		}
		want := []string{payload(epoch, 1), payload(epoch, 2), payload(epoch+"-b", 1)}
		for _, message := range []string{
			want[0], "\x1b[2J", "{}", "null", "", strings.Repeat(" ", 300<<10) + payload(epoch, 9), want[0], want[1] + "\r\n", want[0], want[2],
		} {
			if err := conn.Send(t.Context(), topic, []byte(message), brokertest.Patience); err != nil {
				t.Fatal(err)
			}
		}
		if got := out.Wait(3); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		conn.Close()
		stop()
		if log.Count("not a record") != 1 || log.Count("\x1b") > 0 || len(log.All()) != 3 {
			t.Errorf("log: %q", log.All())
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestRecordThatCannotBePrintedIsKept(t *testing.T) {
	broker := brokertest.Start(t, brokertest.Options{Redeliver: time.Second})
	options := Options{Broker: broker.Address().String()}
	log, _ := start(t, options, fullDisk{})
	log.Await("connected")
	broker.Publish(topic, payload("e", 1))
	log.Await("disk full")

	out := brokertest.NewLines(t)
	start(t, options, out)
	if got := out.Wait(1)[0]; got != payload("e", 1) {
		t.Errorf("got %s", got)
	}
}

func TestValidate(t *testing.T) {
	for options, want := range map[Options]string{
		{StateDir: "d"}:                            "",
		{StateDir: "d", Listen: "[::1]:0"}:         "",
		{StateDir: "d", Listen: "localhost:1884"}:  "",
		{Broker: "tls://fog"}:                      "",
		{}:                                         "--state-dir is missing",
		{StateDir: "d", Listen: ":1883"}:           "no credentials",
		{StateDir: "d", Listen: "0.0.0.0:1883"}:    "no credentials",
		{Broker: "tcp://a", Listen: "127.0.0.1:1"}: "only one",
		{Broker: "fog:1883"}:                       "does not start with tcp:",
		{Broker: "tcp://fog:99999"}:                "port outside",
		{Broker: "tcp://me:hunter2@fog"}:           "user or password",
	} {
		options.Prefix, options.Format = "campus/north", Text
		err := options.Validate()
		if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}
