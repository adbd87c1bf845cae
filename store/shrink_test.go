package store

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

// bloat leaves one record, number 1200, in a file of 5 MB.
func (f *fixture) bloat() *Writer {
	w := f.Writer()
	w.SetQuota(8 << 20)
	for seq := range Seq(1200) {
		w.Enqueue(seq+1, make([]byte, 4000))
	}
	f.commit()
	w.Dequeue(1199)
	return w
}

func TestCommitsGoOnBesideAShrink(t *testing.T) {
	for name, end := range map[string]func(*fixture){
		"a commit":     func(f *fixture) { f.commit(); f.enqueue(1); f.crash() },
		"a checkpoint": func(f *fixture) { f.enqueue(1); f.checkpoint() },
		"a stop":       func(f *fixture) { f.enqueue(1); f.reopen() },
	} {
		f := newFixture(t)
		w := f.bloat()
		if !w.IsBloated() || w.Shrink() != nil {
			t.Fatalf("%+v", w.Space())
		}
		copied := w.awaitCopy()
		w.shrinking = make(chan shrunk, 1) // It is slow.
		f.enqueue(2)
		if !w.IsShrinking() || w.IsBloated() || len(f.seqs()) != 3 {
			t.Errorf("meanwhile it has records %d", f.seqs())
		}
		w.shrinking <- copied
		end(f)
		if size := len(read(t, f.path)); !slices.Equal(f.seqs(), []Seq{1200, 1201, 1202, 1203}) || size > 3<<20 || f.Salvaged() != nil {
			t.Errorf("after %s: records %d in %d bytes; %+v", name, f.seqs(), size, f.Salvaged())
		}
	}
}

func TestAShrinkLetsNoSecondWriterIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.enqueue(2)
		second := make(chan error)
		go func() {
			_, err := Open(f.path, Durable, nil)
			second <- err
		}()
		synctest.Wait() // It waits for the lock of the old file.
		if err := f.Writer().Shrink(); err != nil {
			t.Fatal(err)
		}
		f.checkpoint()
		if err := <-second; !errors.Is(err, ErrLocked) || f.aside() != nil {
			t.Errorf("the second got %v, and has set aside %d", err, f.aside())
		}
	})
}
