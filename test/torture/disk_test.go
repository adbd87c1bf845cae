//go:build system

package torture

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

const sectorSize = 512

// disk knows what of a folder would outlast a power cut. It holds each of the
// daemon's syncs for as long as it takes to copy the file. At a cut, each sector
// that differs from that copy is left old or new, a file has its old or its new
// length, and the folder is as at any moment since its own last sync.
//
// It does not tear a sector, bring back a third version of one, or harm
// synced data as a bad card may.
type disk struct {
	t   *testing.T
	dir string

	off      chan struct{}
	watching sync.WaitGroup
	stalls   chan stall
	files    []*file
	// listings begins with the folder as it was last synced.
	listings []listing
}

// file is held open, so that it can come back after it was replaced or removed.
type file struct {
	handle *os.File
	info   os.FileInfo
	synced []byte
}

type listing map[string]*file

// stall asks for a call never to return, after some more have.
type stall struct {
	after int
	// rewrite has the counting begin only once a file has appeared.
	rewrite bool
	began   chan struct{}
}

// newDisk skips the test on a machine that allows no trap.
func newDisk(t *testing.T, dir string) *disk {
	refusal := make(chan error)
	go func() {
		runtime.LockOSThread()
		probe, err := setTrap()
		if err == nil {
			probe.close()
		}
		refusal <- err
	}()
	if err := <-refusal; err != nil {
		t.Skipf("this machine does not let the rig watch its child's syncs: %v", err)
	}
	d := &disk{t: t, dir: dir, stalls: make(chan stall, 1)}
	t.Cleanup(func() { d.stopWatching(); d.forget() })
	return d
}

// powerOn takes the folder as synced, and watches the next child of this thread.
func (d *disk) powerOn() error {
	d.listings = []listing{d.list()}
	for _, f := range d.files {
		f.synced = d.read(f, nil)
	}
	trap, err := setTrap(unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_UNLINKAT)
	if err == nil {
		d.off = make(chan struct{})
		d.watching.Go(func() { d.watch(trap) })
	}
	return err
}

// stall returns a channel that is closed when the daemon hangs in a call.
func (d *disk) stall(after int) <-chan struct{} {
	return d.request(stall{after: after})
}

func (d *disk) stallRewrite(after int) <-chan struct{} {
	return d.request(stall{after: after, rewrite: true})
}

func (d *disk) request(s stall) <-chan struct{} {
	s.began = make(chan struct{})
	d.stalls <- s
	return s.began
}

func (d *disk) watch(trap trap) {
	defer trap.close()
	var pending *stall
	atStart := len(d.files)
	for !isClosed(d.off) {
		c, caught := trap.next()
		if !caught {
			continue
		}
		d.noteListing()
		if len(d.stalls) > 0 {
			pending = new(<-d.stalls)
		}
		if pending != nil && (!pending.rewrite || len(d.files) > atStart) {
			pending.after--
			if pending.after < 0 {
				close(pending.began)
				<-d.off
				return
			}
		}
		if c.number == unix.SYS_FSYNC || c.number == unix.SYS_FDATASYNC {
			d.sync(fmt.Sprintf("/proc/%d/fd/%d", c.thread, c.args[0]))
		}
		if err := trap.letThrough(c); err != nil {
			d.t.Errorf("the rig cannot resume the daemon: %v", err)
		}
	}
}

func (d *disk) sync(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return // The daemon was killed meanwhile.
	}
	if folder, err := os.Stat(d.dir); err == nil && os.SameFile(info, folder) {
		d.listings = d.listings[len(d.listings)-1:]
	} else if f := d.known(info); f != nil {
		f.synced = d.read(f, f.synced)
	}
}

func (d *disk) noteListing() {
	if now := d.list(); !maps.Equal(now, d.listings[len(d.listings)-1]) {
		d.listings = append(d.listings, now)
	}
}

func (d *disk) list() listing {
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		d.t.Error(err)
	}
	now := listing{}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		f := d.known(info)
		if f == nil {
			handle, err := os.Open(filepath.Join(d.dir, entry.Name()))
			if err != nil {
				continue // It was removed meanwhile.
			}
			f = &file{handle: handle, info: info}
			d.files = append(d.files, f)
		}
		now[entry.Name()] = f
	}
	return now
}

func (d *disk) known(info os.FileInfo) *file {
	for _, f := range d.files {
		if os.SameFile(f.info, info) {
			return f
		}
	}
	return nil
}

// read returns what the daemon sees in a file, in the memory of reuse.
func (d *disk) read(f *file, reuse []byte) []byte {
	content := bytes.NewBuffer(reuse[:0])
	_, err := f.handle.Seek(0, 0)
	if err == nil {
		_, err = content.ReadFrom(f.handle)
	}
	if err != nil {
		d.t.Error(err)
	}
	return content.Bytes()
}

// powerOff leaves the dead daemon's folder as a power cut might have, and
// counts the unsynced sectors.
func (d *disk) powerOff(dice dice) (kept, dropped int) {
	d.stopWatching()
	defer d.forget()
	if len(d.stalls) > 0 {
		<-d.stalls
	}
	d.noteListing()
	for name := range d.listings[len(d.listings)-1] {
		must(d.t, os.Remove(filepath.Join(d.dir, name)))
	}
	survivors := d.listings[dice.IntN(len(d.listings))]
	for _, name := range slices.Sorted(maps.Keys(survivors)) {
		f := survivors[name]
		content, k, n := dice.blend(f.synced, d.read(f, nil))
		must(d.t, os.WriteFile(filepath.Join(d.dir, name), content, 0o600))
		kept, dropped = kept+k, dropped+n
	}
	return kept, dropped
}

// blend lets none, some or all of the unsynced sectors reach the disk.
func (d dice) blend(synced, written []byte) (content []byte, kept, dropped int) {
	content = make([]byte, []int{len(synced), len(written)}[d.IntN(2)])
	copy(content, synced)
	share := []float64{0, 0.1, 0.5, 0.9, 1}[d.IntN(5)]
	for at, end := 0, min(len(content), len(written)); at < end; at += sectorSize {
		old, fresh := content[at:min(at+sectorSize, end)], written[at:min(at+sectorSize, end)]
		switch {
		case bytes.Equal(old, fresh):
		case d.Float64() < share:
			copy(old, fresh)
			kept++
		default:
			dropped++
		}
	}
	return content, kept, dropped
}

func (d *disk) stopWatching() {
	if d.off != nil && !isClosed(d.off) {
		close(d.off)
	}
	d.watching.Wait()
}

func (d *disk) forget() {
	for _, f := range d.files {
		f.handle.Close()
	}
	d.files = nil
}
