//go:build system

package torture

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	// step is the slots of a room that are sent at once, far fewer than fit.
	step = 250
	// sparedHistory is the transactions that the daemon keeps for revisions.
	sparedHistory = 1000
	ballastName   = "ballast"
	storeName     = "roomgate.db"
	logName       = storeName + ".wal"
)

// outage is a gateway with one uplink dead and one live, which fills its store.
type outage struct {
	*gateway
	live, dead uplink
	slots      int
	// largest is the most bytes that the files have had.
	largest int
}

func newOutage(t *testing.T, s setup) *outage {
	s.rooms, s.quantities, s.uplinks = []string{"a", "b"}, []string{"co2"}, 2
	s.confirm = "puback"
	g := newGateway(t, s)
	g.uplinks[1].unplug()
	return &outage{gateway: g, live: g.uplinks[0], dead: g.uplinks[1]}
}

func quota(t *testing.T, rounds int, f *figures) {
	o := newOutage(t, setup{quota: "4 MiB"})
	o.overfill(rounds, f)
	if s := o.status(); s.Store.Quota != 4*mib || o.largest > 4*mib || s.Store.Used > s.Store.File || s.Store.File != o.fileSize() {
		t.Errorf("with a quota of 4 MiB the files grew to %d bytes, have %d, and the status is %+v", o.largest, o.fileSize(), s.Store)
	}
	o.drain(f)
}

func fullDisk(t *testing.T, rounds int, f *figures) {
	disk := mountSmallDisk(t, 9*mib)
	o := newOutage(t, setup{stateDir: filepath.Join(disk, "state"), quota: "8 MiB"})
	ballast := filepath.Join(disk, ballastName)
	must(t, os.WriteFile(ballast, make([]byte, 3*mib), 0o600))
	o.overfill(rounds, f)

	// Another program takes the last byte, and the daemon must still start and work.
	o.crash()
	fill(t, disk)
	o.start()
	for range rounds {
		o.feed()
	}
	f.add("starts on a disk without a free byte", 1)
	must(t, os.Remove(ballast))
	o.drain(f)
}

// fill leaves a small disk without a free byte.
func fill(t *testing.T, disk string) {
	ballast, err := os.OpenFile(filepath.Join(disk, ballastName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer ballast.Close()
	if _, err := ballast.Write(make([]byte, 32*mib)); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full: %v", err)
	}
}

// mountSmallDisk returns the path of a tmpfs in a mount namespace of its own,
// or skips the test. The path leads through the child that holds the namespace.
func mountSmallDisk(t *testing.T, size int) string {
	const script = `mount -t tmpfs -o size="$1" tmpfs "$2" && cd "$2" && echo mounted && exec sleep 3600`
	holder := startProcess(t, nil, "unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", fmt.Sprint(size), t.TempDir())
	for !strings.HasSuffix(holder.log(), "mounted\n") {
		time.Sleep(time.Millisecond)
		if holder.hasEnded() {
			t.Skipf("this machine allows no private tmpfs: %s", holder.log())
		}
	}
	return fmt.Sprintf("/proc/%d/cwd", holder.cmd.Process.Pid)
}

// feed returns once the live uplink has delivered one more step.
func (o *outage) feed() {
	o.sendSlots(o.slots, step)
	o.slots += step
	for _, room := range o.rooms {
		o.until("records on the live uplink", func() bool { return o.live.has(readingAt(room, "", o.slots-1).slot) })
	}
	o.largest = max(o.largest, o.fileSize())
}

// overfill feeds until records are dropped, and then for more steps.
func (o *outage) overfill(more int, f *figures) {
	warned := false
	for s := o.status(); s.Store.Dropped == 0; s = o.status() {
		if o.slots+(2*more+2)*step > monthOfSlots {
			o.t.Fatalf("nothing is dropped after %d slots: %+v", o.slots, s.Store)
		}
		warned = s.Store.Problem != ""
		o.feed()
	}
	if !warned || o.status().Store.Problem == "" {
		o.t.Errorf("the status names no problem before and after the first drop: %+v", o.status().Store)
	}
	history, held := o.history(), o.status().Uplinks[1].Backlog
	f.add("records held at the first drop", held)
	f.add("lines of history left by then", history)
	if history > sparedHistory+step*len(o.rooms) { // Some may have come since the drop.
		o.t.Errorf("records are dropped while %d lines of history are left", history)
	}
	for range more {
		o.feed()
	}
}

// drain brings the dead uplink back, and checks the accounts.
func (o *outage) drain(f *figures) {
	o.dead.plug()
	o.statusUntil("the drain", func(s status) bool { return s.Backlog == 0 })
	o.settle()
	s := o.statusUntil("a smaller file and no problem", func(s status) bool {
		return s.Store.Problem == "" && o.sizeOf(storeName) <= (o.largest-o.sizeOf(logName))/2
	})
	f.add("KiB of files at the most", o.largest/kib)
	f.add("KiB of files after the drain", o.fileSize()/kib)
	o.feed()
	o.settle()

	accepted := o.sensors.accepted()
	made, delivered := o.live.tally().records, o.dead.tally().records
	f.add("records made", made)
	f.add("delivered by the uplink that was dead", delivered)
	f.add("counted as dropped", s.Store.Dropped)
	if now := o.status().Store.Dropped; delivered+now != made || now != s.Store.Dropped {
		o.t.Errorf("of %d records, %d were delivered and %d dropped (%d before the recovery)", made, delivered, now, s.Store.Dropped)
	}
	if oldest := o.dead.oldest(); oldest != s.Store.Dropped+1 {
		o.t.Errorf("%d records were dropped, but not the oldest: seq %d is left", s.Store.Dropped, oldest)
	}
	f.add("readings lost, or other breaches, on the live uplink", o.live.audit(accepted).count(o.t, allBreaches...))
	found := o.dead.audit(accepted)
	f.add("other breaches on the uplink that was dead", found.count(o.t, invented, reused, unreadable, disordered, renumbered, tied))
	f.add("dropped without a notice on the gap topic", found.count(o.t, skipped))
}

func (g *gateway) storePath() string { return filepath.Join(g.stateDir, storeName) }

// fileSize is that of both of the store's files, which the quota covers.
func (g *gateway) fileSize() int { return g.sizeOf(storeName) + g.sizeOf(logName) }

func (g *gateway) sizeOf(name string) int {
	info, err := os.Stat(filepath.Join(g.stateDir, name))
	must(g.t, err)
	return int(info.Size())
}
