package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"roomgate/store/internal/pages"
)

const delivered, queued = 300, 900

func recordOf(seq Seq) []byte { return fmt.Appendf(nil, "%0200d", seq) }

// usedFile returns a store that has been through many commits, with records
// after delivered up to queued in its outbox.
func usedFile(t testing.TB) []byte {
	path := filepath.Join(t.TempDir(), "db")
	s, err := Open(path, Scratch, nil)
	if err != nil {
		t.Fatal(err)
	}
	w := s.Writer()
	for seq := Seq(1); seq <= queued; seq++ {
		w.Enqueue(seq, recordOf(seq))
		w.Remember(Past{"lab", Slot(seq), []byte("past")}, seq == 1)
		w.DeletePending("lab", Slot(seq))
		w.SetPending("lab", Slot(seq+1), []byte("waiting"))
		w.SetRoom("lab", []byte("state"), nil)
		if seq%50 == 0 {
			w.SetPlace("fog", Place{Through: min(seq, delivered)})
			w.Dequeue(min(seq, delivered))
			err = errors.Join(err, w.Commit(), w.checkpoint(false))
		}
	}
	data, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr, s.Close()); err != nil {
		t.Fatal(err)
	}
	return data
}

// openDamaged holds that the file opens, gives no wrong record, and works.
func openDamaged(t *testing.T, path string, data []byte) (salvage *Salvage, kept int) {
	t.Helper()
	_ = os.Remove(path)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Open(path, Scratch, func(err error) { t.Error(err) })
	if errors.Is(err, errNewerFormat) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	records, err := s.Outbox(0, 2*queued)
	for _, r := range records {
		if !bytes.Equal(r.Record, recordOf(r.Seq)) {
			t.Fatalf("record %d is %q", r.Seq, r.Record)
		}
		if r.Seq > delivered {
			kept++
		}
	}
	w := s.Writer()
	if len(records) > 0 && w.LastSeq() < records[len(records)-1].Seq {
		t.Errorf("seq counts on from %d, which is in use", w.LastSeq())
	}
	w.Enqueue(w.LastSeq()+1, recordOf(w.LastSeq()+1))
	w.Forget(queued, func(Past) bool { return true })
	if err := errors.Join(err, w.Commit()); err != nil {
		t.Fatal(err)
	}
	return s.Salvaged(), kept
}

func TestSalvage(t *testing.T) {
	whole, path := usedFile(t), filepath.Join(t.TempDir(), "db")
	zeroed := func(from, to int) []byte {
		data := bytes.Clone(whole)
		clear(data[from:to])
		return data
	}
	at, pastKey := bytes.LastIndex(whole, recordOf(500)), historyKey("lab", 500)
	const all = queued - delivered
	for name, tc := range map[string]struct {
		data        []byte
		least, most int
	}{
		"empty":                  {nil, 0, 0},
		"another kind of file":   {bytes.Repeat([]byte("text\n"), 5000), 0, 0},
		"all zeros":              {zeroed(0, len(whole)), 0, 0},
		"one header zeroed":      {zeroed(0, pages.Size), all, all},
		"the other zeroed":       {zeroed(pages.Size, 2*pages.Size), all, all},
		"both headers zeroed":    {zeroed(0, 2*pages.Size), all, all},
		"cut within the pages":   {whole[:at], 1, all - 1},
		"a leaf zeroed":          {zeroed(at/pages.Size*pages.Size, (at/pages.Size+1)*pages.Size), all - 20, all},
		"a flipped bit in a key": {bytes.ReplaceAll(zeroed(0, 2*pages.Size), pastKey, append([]byte{2}, pastKey[1:]...)), all, all},
		"a record scribbled on":  {bytes.ReplaceAll(whole, recordOf(500), recordOf(501)), all - 1, all - 1},
	} {
		salvage, kept := openDamaged(t, path, tc.data)
		if salvage == nil || kept < tc.least || kept > tc.most {
			t.Fatalf("%s: kept %d records, want %d to %d; %+v", name, kept, tc.least, tc.most, salvage)
		}
		if aside, err := os.ReadFile(salvage.SetAside); err != nil || !bytes.Equal(aside, tc.data) {
			t.Errorf("%s: the file was not set aside as it was: %v", name, err)
		}
		if kept >= all-20 && (salvage.Records != kept || salvage.LostRecords != uint64(all-kept) || salvage.Waiting != 1) {
			t.Errorf("%s: kept %d records and one waiting slot, but reports %+v", name, kept, salvage)
		}
	}
	if files, _ := filepath.Glob(path + "*"); len(files) != 1+keptAside {
		t.Errorf("the folder holds %q", files)
	}
	if salvage, kept := openDamaged(t, path, whole); salvage != nil || kept != all {
		t.Errorf("an intact file kept %d records, with %+v", kept, salvage)
	}
}

func TestFileWithOneCommitIsSound(t *testing.T) {
	f := newFixture(t)
	f.reopen()
	if f.Salvaged() != nil {
		t.Errorf("a new file: %v", f.Salvaged().Damage)
	}
	if err := f.Writer().Shrink(); err != nil {
		t.Fatal(err)
	}
	f.reopen()
	if f.Salvaged() != nil {
		t.Errorf("a shrunk file: %v", f.Salvaged().Damage)
	}
}

func TestSalvagePrefersTheCurrentTransaction(t *testing.T) {
	f := newFixture(t)
	for _, version := range []string{"long and old", "new", "new"} {
		f.Writer().Remember(Past{"lab", 1, []byte(version)}, false)
		f.Writer().Remember(Past{"lab", 2, bytes.Repeat([]byte(version), 200)}, false)
		f.checkpoint()
	}
	if _, err := f.file.WriteAt(make([]byte, pages.Size), int64(f.writer.tx.ID()%2)*pages.Size); err != nil {
		t.Fatal(err)
	}
	f.crash()
	if past, _ := f.Writer().Recall("lab", 1); f.Salvaged() == nil || string(past.Transaction) != "new" {
		t.Errorf("salvaged %q", past.Transaction)
	}
}

func TestRandomDamage(t *testing.T) {
	whole, path := usedFile(t), filepath.Join(t.TempDir(), "db")
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		data := bytes.Clone(whole)
		for range 1 + random.IntN(8) {
			// The start of a page is where its structure is.
			data[random.IntN(len(data)/pages.Size)*pages.Size+random.IntN(100)] = byte(random.Uint32())
		}
		if salvage, kept := openDamaged(t, path, data); salvage == nil && kept != queued-delivered {
			t.Fatalf("%d records are left, and nothing was said", kept)
		}
	}
}

func TestCutWhileOpen(t *testing.T) {
	f := newFixture(t)
	f.Writer().Enqueue(1, recordOf(1))
	f.commit()
	if err := os.Truncate(f.path, 2*pages.Size); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Outbox(0, 1); !errors.Is(err, ErrFailed) {
		t.Errorf("reading gave %v", err)
	}
	if err := Guard(func() error { f.Writer().Enqueue(2, recordOf(2)); return f.Writer().Commit() }); !errors.Is(err, ErrFailed) {
		t.Errorf("writing gave %v", err)
	}
	f.reopen()
	if f.Salvaged() == nil {
		t.Error("the file was not salvaged")
	}
}

func FuzzOpen(f *testing.F) {
	whole := usedFile(f)
	f.Add(uint32(0), []byte{1}, uint32(len(whole)))
	f.Add(uint32(3*pages.Size+8), []byte{1, 0, 0xFF, 0xFF}, uint32(len(whole)/2))
	f.Fuzz(func(t *testing.T, at uint32, scribble []byte, length uint32) {
		data := bytes.Clone(whole)
		copy(data[at%uint32(len(data)):], scribble)
		openDamaged(t, filepath.Join(t.TempDir(), "db"), data[:min(length, uint32(len(data)))])
	})
}
