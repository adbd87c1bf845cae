package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/gateway/core/history"
	"roomgate/gateway/core/outbox"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
	"roomgate/store"
)

func deliver(outbox *outbox.Reader, seq uint64) {
	outbox.Advance(store.Place{Through: store.Seq(seq), Sent: store.Seq(seq)}, false)
}

// drain delivers all that an uplink can read, and returns the seqs.
func drain(outbox *outbox.Reader) (seqs []uint64) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for outbox.Backlog() > 0 {
		records, err := outbox.Read(ctx, uint64(outbox.Place().Sent), 64)
		if err != nil {
			break
		}
		for _, rec := range records {
			seqs = append(seqs, rec.Seq)
			deliver(outbox, rec.Seq)
		}
	}
	return seqs
}

func TestQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var journal strings.Builder
		config := crowded("dead", "live")
		config.Log = slog.New(slog.NewTextHandler(&journal, nil))
		g := newGateway(t, config)
		dead, live := g.pipeline.Outbox("dead"), g.pipeline.Outbox("live")
		fileSize := func() store.Bytes {
			info, _ := os.Stat(g.path)
			return store.Bytes(info.Size())
		}

		const slots = 360
		var s Snapshot
		delivered := 0
		for range slots {
			g.slot(time.Now())
			sleep(interval)
			delivered += len(drain(live))
			before := s
			s, _ = g.Snapshot(t.Context())
			if fileSize() > store.Bytes(config.Quota) {
				t.Fatalf("the file has %v", fileSize())
			}
			if s.Counts.DroppedHistory > 0 && before.SpaceProblem == "" || s.Counts.DroppedRecords > 0 && !strings.Contains(before.SpaceProblem, "records") {
				t.Fatalf("dropped %+v after no more warning than %q", s.Counts, before.SpaceProblem)
			}
			if kept := uint64(delivered) - s.Counts.DroppedHistory; s.Counts.DroppedRecords > before.Counts.DroppedRecords && kept > history.Spared {
				t.Fatalf("dropped records while there were %d of history", kept)
			}
		}
		if delivered != slots*crowd {
			t.Errorf("the live uplink got %d of %d", delivered, slots*crowd)
		}

		full, seqs := fileSize(), drain(dead)
		if dropped := s.Counts.DroppedRecords; dropped == 0 || seqs[0] != dropped+1 || int(dropped)+len(seqs) != delivered {
			t.Errorf("of %d records, %d were dropped and %d delivered from %d on", delivered, dropped, len(seqs), seqs[0])
		}
		sleep(longestDelay)
		s, _ = g.Snapshot(t.Context())
		if s.SpaceProblem != "" || fileSize() > full/2 {
			t.Errorf("after the drain the file has %v of %v, and the problem is %q", fileSize(), full, s.SpaceProblem)
		}
		if lines := strings.Count(journal.String(), "\n"); lines > 20 || !strings.Contains(journal.String(), "has room again") {
			t.Errorf("the journal has:\n%s", &journal)
		}
		g.measure("room-0", "co2", 700)
		g.measure("room-0", "temperature", 21)
		if seqs := drain(dead); len(seqs) != 1 || seqs[0] != uint64(delivered+1) {
			t.Errorf("the shrunk store gave %v", seqs)
		}
	})
}

func TestUplinkStaysWithinTheSendWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := testConfig("lab")
		config.Uplinks, config.Receipted, config.Quota = []record.ID{"puback", "receipt"}, []record.ID{"receipt"}, 8<<20
		g, co2 := newGateway(t, config), 500.0
		g.poll(2*outbox.SendWindow, &co2)
		for name, want := range map[record.ID]int{"puback": outbox.SendWindow, "receipt": 2 * outbox.SendWindow} {
			if records, err := g.pipeline.Outbox(name).Read(t.Context(), 0, 1000); err != nil || len(records) != want {
				t.Errorf("%s read %d records, want %d: %v", name, len(records), want, err)
			}
		}
	})
}

func TestFloodNeedsFewCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, acked := newGateway(t, testConfig("noisy")), 0
		for i := range 10_000 {
			g.Submit(Input{Events: []Event{{Room: "noisy", Quantity: "co2", Number: float64(i)}}, Ack: func() { acked++ }})
			sleep(time.Second / 10_000)
		}
		sleep(groupDelay)
		s, _ := g.Snapshot(t.Context())
		if commits := g.Commits(); acked != 10_000 || commits > floodRate || s.Counters().Surplus != 9999 {
			t.Errorf("%d acknowledged in %d commits, with %+v", acked, commits, s.Counters())
		}
	})
}

func TestUplinkGetsPastAHoleWiderThanTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := testConfig("lab")
		config.Quota = 8 << 20
		path := filepath.Join(t.TempDir(), "db")
		st, err := store.Open(path, store.Scratch, nil)
		if err != nil {
			t.Fatal(err)
		}
		st.Writer().SetPlace("fog", store.Place{})
		st.Writer().Enqueue(2*outbox.SendWindow, nil) // It cannot be read, and those before it are lost.
		if err := errors.Join(st.Writer().Commit(), st.Close()); err != nil {
			t.Fatal(err)
		}
		g, co2 := startGateway(t, path, config, clock.System(true)), 500.0
		var read []outbox.Queued
		go func() { read, _ = g.pipeline.Outbox("fog").Read(t.Context(), 0, 10) }()
		synctest.Wait()
		g.poll(1, &co2)
		if len(read) != 1 || read[0].Seq != 2*outbox.SendWindow+1 {
			t.Errorf("read %v", read)
		}
	})
}
