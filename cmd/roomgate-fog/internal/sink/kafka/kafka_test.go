package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/tomlfile"
)

func batchOf(documents ...string) (batch []sink.Record) {
	for _, document := range documents {
		batch = append(batch, sink.Record{Transaction: record.Transaction{Gateway: "gw", Room: "lab"}, JSON: []byte(document)})
	}
	return batch
}

func TestKafkaLogsInAndPassesOverARecordThatIsTooLarge(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.SeedTopics(4, "rooms"), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "fog", "hunter2"),
		kfake.BrokerConfigs(map[string]string{"message.max.bytes": "2000"}))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	password := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(password, []byte("hunter2"), 0o600); err != nil {
		t.Fatal(err)
	}
	toml := fmt.Appendf(nil, "[kafka]\nbrokers = %q\ntopic = 'rooms'\nusername = 'fog'\npassword_file = %q", cluster.ListenAddrs()[0], password)
	file, err := tomlfile.Parse(&tomlfile.Schema{Sections: []tomlfile.Section{{Name: "kafka", Form: tomlfile.Single}}}, tomlfile.Source{Name: "fog.toml", Text: toml})
	if err != nil {
		t.Fatal(err)
	}
	s := new(Sink)
	s.Configure(file.Table("kafka"))
	defer s.Close()
	large := fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(5000))
	_, refused, err := s.Write(t.Context(), batchOf("1", large, "2"))
	if err != nil || len(refused) != 1 || !errors.Is(refused[0].Reason, kerr.MessageTooLarge) {
		t.Fatalf("%d refused: %v", len(refused), err)
	}
	if acks := s.client.OptValue(kgo.RequiredAcks); acks != kgo.AllISRAcks() {
		t.Errorf("acks: %v", acks)
	}
	s.client.AddConsumeTopics("rooms")
	var got []string
	for len(got) < 2 {
		s.client.PollFetches(t.Context()).EachRecord(func(r *kgo.Record) { got = append(got, fmt.Sprintf("%s=%.9s", r.Key, r.Value)) })
	}
	if strings.Join(got, " ") != "gw/lab=1 gw/lab=2" {
		t.Errorf("the topic holds %q", got)
	}

	// A cluster that is gone must not hold up a stop.
	cluster.Close()
	ctx, stop := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer stop()
	if _, _, err := s.Write(ctx, batchOf("3")); err == nil {
		t.Error("a record without an answer counts as durable")
	}
}

// The cluster stands for one behind a slow link: it never answers a request of over 8 records.
func TestKafkaGetsThroughWhereAWholeBatchTimesOut(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "rooms"))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		var sent kmsg.RecordBatch
		_ = sent.ReadFrom(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records)
		return nil, nil, sent.NumRecords > 8
	})
	s := &Sink{brokers: cluster.ListenAddrs(), topic: "rooms"}
	defer s.Close()
	var want []string
	for i := range 20 {
		want = append(want, fmt.Sprint(i))
	}
	// Only the first try is cut short. The parts after it are small enough.
	ctx, stop := context.WithTimeout(t.Context(), time.Second)
	defer stop()
	batch := batchOf(want...)
	done, _, _ := s.Write(ctx, batch)
	ctx, stop = context.WithTimeout(t.Context(), sink.WriteTimeout)
	defer stop()
	if _, _, err := s.Write(ctx, batch[done:]); err != nil {
		t.Fatal(err)
	}
	s.client.AddConsumeTopics("rooms")
	var got []string
	for !slices.Contains(got, "19") {
		s.client.PollFetches(t.Context()).EachRecord(func(r *kgo.Record) { got = append(got, string(r.Value)) })
	}
	if !slices.Equal(got[len(got)-min(len(got), len(want)-done):], want[done:]) {
		t.Errorf("the topic holds %q", got)
	}
}
