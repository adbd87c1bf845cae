package outbox

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/store"
)

// filled returns an outbox of ten records.
func filled(t *testing.T, uplinks ...record.ID) (*Outbox, *store.Store) {
	st, err := store.Open(filepath.Join(t.TempDir(), "db"), store.Scratch, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	o := reopen(st, uplinks...)
	for range 10 {
		rec := &record.Transaction{Room: "lab"}
		o.Number(rec)
		o.Enqueue(rec)
	}
	return o, st
}

func reopen(st *store.Store, uplinks ...record.ID) *Outbox {
	return Open(st, record.Site{Uplinks: uplinks}, slog.New(slog.DiscardHandler))
}

func commit(t *testing.T, o *Outbox, uptime time.Duration) {
	o.Save(uptime)
	if err := o.store.Writer().Commit(); err != nil {
		t.Fatal(err)
	}
	o.Announce()
}

func TestARecordIsReadOnlyOnceItIsOnDisk(t *testing.T) {
	o, _ := filled(t, "fog")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if records, err := o.Reader("fog").Read(ended, 0, 100); err == nil {
		t.Errorf("read %d before the commit", len(records))
	}
	commit(t, o, 0)
	if records, err := o.Reader("fog").Read(ended, 7, 100); err != nil || len(records) != 3 || records[0].Seq != 8 || records[0].Room != "lab" {
		t.Errorf("read %+v, %v", records, err)
	}
}

func TestTheSlowestUplinkKeepsTheRecordsEvenOnceRemoved(t *testing.T) {
	o, st := filled(t, "fast", "slow")
	commit(t, o, 0)
	o.Reader("fast").Advance(store.Place{Through: 10, Sent: 10}, false)
	o.Reader("slow").Advance(store.Place{Through: 4, Sent: 4}, false)
	expectKept := func(uptime time.Duration, want int) {
		t.Helper()
		commit(t, o, uptime)
		if kept, err := st.Outbox(0, 100); err != nil || len(kept) != want {
			t.Errorf("after %v, %d are kept, want %d: %v", uptime, len(kept), want, err)
		}
	}
	expectKept(0, 6)
	o = reopen(st, "fast")
	expectKept(KeepRemovedFor-time.Second, 6)
	expectKept(KeepRemovedFor, 0)
}
