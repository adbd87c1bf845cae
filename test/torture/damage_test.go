//go:build system

package torture

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mostSetAside is how many damaged files the daemon may keep.
const mostSetAside = 2

// injury harms a file within the bytes that are used, where it may hit something.
type injury struct {
	name string
	// mangle returns nil to have the file removed.
	mangle func(d dice, file []byte, used int) []byte
}

// injuries are dealt by turns.
var injuries = []injury{
	{"cut at any length", func(d dice, file []byte, used int) []byte { return file[:d.IntN(used)] }},
	{"1 to 4 pages zeroed", func(d dice, file []byte, used int) []byte {
		for range 1 + d.IntN(4) {
			clear(file[d.IntN(used/pageSize)*pageSize:][:pageSize])
		}
		return file
	}},
	{"1 to 50 bytes scribbled", func(d dice, file []byte, used int) []byte {
		for range 1 + d.IntN(50) {
			file[d.IntN(used)] ^= byte(1 + d.IntN(255))
		}
		return file
	}},
	{"all zeroed, or cut to nothing", func(d dice, file []byte, _ int) []byte { return make([]byte, len(file)*d.IntN(2)) }},
	{"10 bytes cut off", func(_ dice, file []byte, _ int) []byte { return file[:len(file)-10] }},
	{"one or both first pages zeroed", func(d dice, file []byte, _ int) []byte {
		first := d.IntN(2)
		clear(file[first*pageSize : (first+1+d.IntN(2-first))*pageSize])
		return file
	}},
	{"the heads of 1 to 8 pages scribbled", func(d dice, file []byte, used int) []byte {
		for range 1 + d.IntN(8) {
			file[d.IntN(used/pageSize)*pageSize+d.IntN(48)] ^= byte(1 + d.IntN(255))
		}
		return file
	}},
	{"up to 64 KiB of noise", func(d dice, file []byte, used int) []byte {
		rest := file[d.IntN(used):used]
		d.noise(rest[:min(1+d.IntN(64<<10), len(rest))])
		return file
	}},
}

var removal = injury{"removed", func(dice, []byte, int) []byte { return nil }}

// harm says what a scenario damages.
type harm struct {
	file string
	// killed leaves commits in the log, as a stop does not.
	killed bool
	// diskFull has a small disk filled before each start.
	diskFull bool
}

// The word alone is also in the names of the tests' folders.
var admitsDamage = regexp.MustCompile(`(WARN|ERROR) .*(was damaged|a damaged entry).*`)

// often mangles a file of a daemon that has ended with a backlog, again and again.
func (h harm) often(t *testing.T, rounds int, f *figures) {
	const slots = 150
	s, injuries := setup{rooms: []string{"a", "b"}, quantities: []string{"co2", "light"}}, injuries
	var smallDisk string
	if h.diskFull {
		smallDisk = mountSmallDisk(t, 16*mib)
		s.stateDir = filepath.Join(smallDisk, "state")
	}
	if h.killed {
		s.uplinks = 2
	}
	if h.file == logName {
		injuries = append(slices.Clip(injuries), removal)
	}
	g := newGateway(t, s)
	g.damaged = true
	up, path := g.uplinks[0], filepath.Join(g.stateDir, h.file)
	for round := range rounds {
		first, injury := round*(slots+1), injuries[round%len(injuries)]
		up.unplug()
		g.sendSlots(first, slots)
		g.awaitRelease(first + slots - 1)
		var used int
		if h.killed {
			used = g.crashAfterCommits()
		} else {
			g.stop()
		}
		if h.diskFull {
			fill(t, smallDisk)
		}
		file := readFile(t, path)
		if h.file == storeName {
			used = len(bytes.TrimRight(file, "\x00"))
		}
		if len(file) == 0 { // The disk had no room for a log.
			injury = removal
		}
		if file = injury.mangle(g.dice, file, used); file == nil {
			must(t, os.Remove(path))
		} else {
			must(t, os.WriteFile(path, file, 0o600))
		}
		before := g.setAside()

		up.plug()
		g.start()
		// The uplink is to meet what is left before anything new can help it along.
		g.statusUntil("the uplink", func(s status) bool { return s.Uplinks[0].Connected })
		g.sendSlots(first+slots, 1)
		g.settle()
		if g.delivered(up, first+slots, 1) != len(g.rooms) {
			t.Fatalf("round %d, %s: new readings were not delivered", round, injury.name)
		}
		backlog, salvaged := slots*len(g.rooms), g.delivered(up, first, slots)
		if salvaged < backlog && !admitsDamage.MatchString(g.log()) {
			t.Errorf("round %d, %s: %d records are gone, and the log does not say so:\n%s", round, injury.name, backlog-salvaged, g.log())
		}
		if h.diskFull {
			must(t, os.Remove(filepath.Join(smallDisk, ballastName)))
		}
		f.add("files damaged", 1)
		f.count("files set aside", g.expectSetAsideNamed(before))
		f.most("most set-aside files at once", len(g.setAside()))
		f.add(injury.name+": records in the backlog", backlog)
		f.add(injury.name+": records salvaged", salvaged)
		if h.diskFull && h.file == logName { // Or later rounds would have no log to damage.
			g.removeSetAside()
		}
	}
	up.audit(g.sensors.accepted()).forbid(t, f, lies...)
}

// crashAfterCommits kills the daemon once all that it has made is committed, as
// its second uplink shows. It returns where the log's last commits begin. Those
// hold only a marker, and are to be spared: damage to them passes for a power cut's.
func (g *gateway) crashAfterCommits() (tail int) {
	path := filepath.Join(g.stateDir, logName)
	g.flush(g.uplinks[1])
	before := readFile(g.t, path)
	g.flush(g.uplinks[1])
	g.crash()
	after := readFile(g.t, path)
	const headers = 2 * pageSize
	for at := headers; at < min(len(before), len(after)); at += pageSize {
		if !bytes.Equal(before[at:][:pageSize], after[at:][:pageSize]) {
			return at
		}
	}
	return headers // A checkpoint has just emptied it.
}

func readFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

// delivered counts the records that have come of these slots.
func (g *gateway) delivered(up uplink, first, count int) (n int) {
	for _, room := range g.rooms {
		for i := range count {
			if up.has(readingAt(room, "", first+i).slot) {
				n++
			}
		}
	}
	return n
}

// setAside lists the damaged stores that are kept, without their logs.
func (g *gateway) setAside() []string { return g.glob(storeName + ".damaged-*[0-9]") }

func (g *gateway) removeSetAside() {
	for _, path := range g.glob("*.damaged-*") {
		must(g.t, os.Remove(path))
	}
}

func (g *gateway) glob(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(g.stateDir, pattern))
	must(g.t, err)
	return names
}

// expectSetAsideNamed reports whether there is a new set-aside file.
func (g *gateway) expectSetAsideNamed(before []string) (isNew bool) {
	now := g.setAside()
	if logs := g.glob("*.damaged-*.wal"); max(len(now), len(logs)) > mostSetAside {
		g.t.Errorf("more than %d stores are set aside: %v %v", mostSetAside, now, logs)
	}
	for _, path := range now {
		if slices.Contains(before, path) {
			continue
		}
		isNew = true
		if !strings.Contains(g.log(), filepath.Base(path)) {
			g.t.Errorf("the log does not name %s:\n%s", path, g.log())
		}
	}
	return isNew
}
