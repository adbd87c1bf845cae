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

const (
	pageSize = 4096
	// mostSetAside is how many damaged files the daemon may keep.
	mostSetAside = 2
)

// injuries are dealt by turns.
var injuries = []struct {
	name   string
	mangle func(d dice, file []byte) []byte
}{
	{"cut at any length", func(d dice, file []byte) []byte { return file[:d.IntN(written(file))] }},
	{"1 to 4 pages zeroed", func(d dice, file []byte) []byte {
		for range 1 + d.IntN(4) {
			clear(file[d.IntN(written(file)/pageSize)*pageSize:][:pageSize])
		}
		return file
	}},
	{"1 to 50 bytes scribbled", func(d dice, file []byte) []byte {
		for range 1 + d.IntN(50) {
			file[d.IntN(written(file))] ^= byte(1 + d.IntN(255))
		}
		return file
	}},
	{"all zeroed, or cut to nothing", func(d dice, file []byte) []byte { return make([]byte, len(file)*d.IntN(2)) }},
	{"10 bytes cut off", func(_ dice, file []byte) []byte { return file[:len(file)-10] }},
	{"one or both first pages zeroed", func(d dice, file []byte) []byte {
		first := d.IntN(2)
		clear(file[first*pageSize : (first+1+d.IntN(2-first))*pageSize])
		return file
	}},
	{"the heads of 1 to 8 pages scribbled", func(d dice, file []byte) []byte {
		for range 1 + d.IntN(8) {
			file[d.IntN(written(file)/pageSize)*pageSize+d.IntN(48)] ^= byte(1 + d.IntN(255))
		}
		return file
	}},
	{"up to 64 KiB of noise", func(d dice, file []byte) []byte {
		rest := file[d.IntN(written(file)):]
		for i := range min(1+d.IntN(64<<10), len(rest)) {
			rest[i] = byte(d.Uint32())
		}
		return file
	}},
}

// written leaves out the file's empty end, where damage would hit nothing.
func written(file []byte) int { return len(bytes.TrimRight(file, "\x00")) }

var admitsDamage = regexp.MustCompile(`(WARN|ERROR).*damage`)

func damage(t *testing.T, rounds int, f *figures) { damageOften(t, rounds, f, "") }

func damageOnFullDisk(t *testing.T, rounds int, f *figures) {
	damageOften(t, rounds, f, mountSmallDisk(t, 16*mib))
}

// damageOften mangles the file of a stopped daemon that has a backlog, again
// and again. If it is on a small disk, that is filled first each time.
func damageOften(t *testing.T, rounds int, f *figures, smallDisk string) {
	const slots = 150
	s := setup{rooms: []string{"a", "b"}, quantities: []string{"co2", "light"}}
	if smallDisk != "" {
		s.stateDir = filepath.Join(smallDisk, "state")
	}
	g := newGateway(t, s)
	up := g.uplinks[0]
	for round := range rounds {
		first, injury := round*(slots+1), injuries[round%len(injuries)]
		up.unplug()
		g.sendSlots(first, slots)
		g.awaitRelease(first + slots - 1)
		g.stop()
		if smallDisk != "" {
			fill(t, smallDisk)
		}
		file, err := os.ReadFile(g.storePath())
		must(t, err)
		must(t, os.WriteFile(g.storePath(), injury.mangle(g.dice, file), 0o600))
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
		if smallDisk != "" {
			must(t, os.Remove(filepath.Join(smallDisk, ballastName)))
		}
		f.add("files damaged", 1)
		f.count("files set aside", g.expectSetAsideNamed(before))
		f.most("most set-aside files at once", len(g.setAside()))
		f.add(injury.name+": records in the backlog", backlog)
		f.add(injury.name+": records salvaged", salvaged)
	}
	up.audit(g.sensors.accepted()).forbid(t, f, lies...)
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

func (g *gateway) setAside() []string {
	names, err := filepath.Glob(g.storePath() + ".damaged-*")
	must(g.t, err)
	return names
}

// expectSetAsideNamed reports whether there is a new set-aside file.
func (g *gateway) expectSetAsideNamed(before []string) (isNew bool) {
	now := g.setAside()
	if len(now) > mostSetAside {
		g.t.Errorf("more than %d files are set aside: %v", mostSetAside, now)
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
