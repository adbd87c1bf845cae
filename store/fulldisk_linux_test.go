package store

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"roomgate/store/internal/pages"
)

func onSmallDisk(t *testing.T, size int) *fixture {
	return onMount(t, "-t", "tmpfs", "-o", fmt.Sprint("size=", size), "tmpfs")
}

// onFilledDisk has one record, and then another program take all that is free.
func onFilledDisk(t *testing.T) (*fixture, *Writer) {
	f := onSmallDisk(t, 12<<20)
	f.Writer().SetQuota(256 << 20)
	f.enqueue(1)
	if err := os.WriteFile(f.path+".ballast", make([]byte, 16<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return f, f.Writer()
}

func TestAShrinkGetsTheSpaceOfTheOldFile(t *testing.T) {
	f := onSmallDisk(t, 9<<20)
	w := f.bloat()
	f.checkpoint()
	// The disk has room for the copy, but not yet for its reserve.
	if err := os.WriteFile(f.path+".ballast", make([]byte, 9<<20-w.Space().File-512<<10), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := w.Shrink(); err != nil {
		t.Fatal(err)
	}
	if err := w.finishShrink(); err != nil {
		t.Fatal(err)
	}
	if s := w.Space(); s.DiskFull || s.File > 3<<20 {
		t.Errorf("the space is %+v", s)
	}
}

func TestALogThatDoesNotFitIsNotWrittenAtEachCommit(t *testing.T) {
	f := onSmallDisk(t, 5<<20)
	f.Writer().SetQuota(256 << 20) // That is for a log of 4 MiB, and a reserve of up to 2.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	written := func() (n Bytes) {
		if _, err := fmt.Sscanf(string(read(t, "/proc/thread-self/io")), "rchar: %d\nwchar: %d", new(int), &n); err != nil {
			t.Fatal(err)
		}
		return n
	}
	before := written()
	for range 10 {
		f.enqueue(1)
	}
	if n := written() - before; n > 1<<20 || len(f.seqs()) != 10 {
		t.Errorf("the commits of records %d wrote %v", f.seqs(), n)
	}
}

func TestATornCheckpointOnANearlyFullDiskIsNoDamage(t *testing.T) {
	f := onSmallDisk(t, 5<<20)
	f.Writer().SetQuota(256 << 20)
	f.enqueue(2)
	next := int64(f.writer.tx.ID()+1) % 2
	if _, err := f.file.WriteAt(make([]byte, pages.Size), next*pages.Size); err != nil {
		t.Fatal(err)
	}
	f.crash()
	if len(f.seqs()) != 2 || f.Salvaged() != nil {
		t.Errorf("records %d; %+v", f.seqs(), f.Salvaged())
	}
}

func TestABurstOnADiskThatHasFilledIsCommittedInParts(t *testing.T) {
	f, w := onFilledDisk(t)
	for !w.IsFull() {
		w.Enqueue(w.LastSeq()+1, make([]byte, 900))
	}
	f.checkpoint()
}

// It would be replayed at each start, and no later commit could get past it.
func TestTheLogTakesNoCommitThatTheFileHasNoRoomFor(t *testing.T) {
	f, w := onFilledDisk(t)
	for range 3500 {
		w.Enqueue(w.LastSeq()+1, make([]byte, 900))
	}
	if err := w.Commit(); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	f.reopen()
	f.Writer().SetQuota(256 << 20)
	f.enqueue(1)
	if !slices.Equal(f.seqs(), []Seq{1, 2}) {
		t.Errorf("records %d", f.seqs())
	}
}
