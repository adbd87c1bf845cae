package store

import (
	"errors"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"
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
		if !w.IsShrinkDue() || w.Shrink() != nil {
			t.Fatalf("%+v", w.Space())
		}
		copied := w.awaitCopy()
		w.shrinking = make(chan shrunk, 1) // It is slow.
		f.enqueue(2)
		if !w.IsShrinking() || w.IsShrinkDue() || len(f.seqs()) != 3 {
			t.Errorf("meanwhile it has records %d", f.seqs())
		}
		w.shrinking <- copied
		end(f)
		if size := len(read(t, f.path)); !slices.Equal(f.seqs(), []Seq{1200, 1201, 1202, 1203}) || size > 3<<20 || f.Salvaged() != nil {
			t.Errorf("after %s: records %d in %d bytes; %+v", name, f.seqs(), size, f.Salvaged())
		}
	}
}

func TestOnlyAFileOverItsQuotaHoldsACheckpointForItsCopy(t *testing.T) {
	for quota, waits := range map[Bytes]bool{8 << 20: false, 2 << 20: true} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			w := f.bloat()
			if err := w.Shrink(); err != nil {
				t.Fatal(err)
			}
			w.SetQuota(quota)
			copied, slow, began := w.awaitCopy(), make(chan shrunk, 1), time.Now()
			w.shrinking = slow
			time.AfterFunc(time.Minute, func() { slow <- copied })
			f.enqueue(1)
			f.checkpoint()
			waited := time.Since(began) > 0
			time.Sleep(time.Hour)
			f.enqueue(1)
			_, draft := os.Stat(f.draftPath())
			f.crash()
			isSmall := len(read(t, f.path)) < 3<<20
			if waited != waits || isSmall != waits || draft == nil || !slices.Equal(f.seqs(), []Seq{1200, 1201, 1202}) || f.Salvaged() != nil {
				t.Errorf("at %v: waited %t, shrunk %t, draft %v, records %d; %+v", quota, waited, isSmall, draft, f.seqs(), f.Salvaged())
			}
		})
	}
}

func TestAShrinkThatComesToNothingIsTriedEverMoreRarely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		w := f.bloat()
		var pauses []int
		for range 10 {
			if err := errors.Join(w.Shrink(), f.discard(w.awaitCopy())); err != nil {
				t.Fatal(err)
			}
			minutes := 0
			for ; !w.IsShrinkDue() && minutes < 2000; minutes++ {
				time.Sleep(time.Minute)
			}
			pauses = append(pauses, minutes)
		}
		if !slices.Equal(pauses, []int{10, 20, 40, 80, 160, 320, 640, 1280, 1440, 1440}) {
			t.Errorf("it paused for %d minutes", pauses)
		}
		err := errors.Join(w.Shrink(), f.discard(w.awaitCopy()))
		w.SetQuota(2 << 20)
		if err != nil || !w.IsShrinkDue() {
			t.Errorf("a new quota has not ended the pause: %v", err)
		}
	})
}

func TestACheckpointBesideACopyUsesTheFreedPages(t *testing.T) {
	f := newFixture(t)
	w := f.bloat()
	w.SetQuota(64 << 20) // Else the deletion would bring on a checkpoint of its own.
	if err := errors.Join(w.Shrink(), f.discard(w.awaitCopy())); err != nil {
		t.Fatal(err)
	}
	slowCopy, err := f.db.Begin(false)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = slowCopy.Rollback() }()
	before := w.space.reached
	for seq := range Seq(250) {
		w.Enqueue(seq+1201, make([]byte, 4000))
	}
	f.checkpoint()
	if w.space.reached > before {
		t.Errorf("the file has grown from %v to %v", before, w.space.reached)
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
		if err := errors.Join(f.Writer().Shrink(), f.Writer().finishShrink()); err != nil {
			t.Fatal(err)
		}
		if err := <-second; !errors.Is(err, ErrLocked) || f.aside() != nil {
			t.Errorf("the second got %v, and has set aside %d", err, f.aside())
		}
	})
}
