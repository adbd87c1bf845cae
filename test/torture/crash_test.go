//go:build system

package torture

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// crashWindow is the most records that a crash may repeat: those in flight,
// and those whose acknowledgement was not yet saved.
const crashWindow = 128

func kills(t *testing.T, rounds int, f *figures) {
	g := newGateway(t, busyRooms)
	g.crashOften(rounds, f, "kills", g.crash)
}

func powerCuts(t *testing.T, rounds int, f *figures) {
	g := newGateway(t, busyRooms)
	// Start again from nothing, so that cuts also hit the making of the store.
	g.stop()
	must(t, os.RemoveAll(g.stateDir))
	must(t, os.Mkdir(g.stateDir, 0o700))
	g.disk = newDisk(t, g.stateDir)
	g.start()
	g.crashOften(rounds, f, "power cuts", func() { g.cutPower(f) })
}

// cutPower mostly waits for a sync to hang first, since only a commit that is
// under way has anything to lose.
func (g *gateway) cutPower(f *figures) {
	var stalled bool
	if !g.dice.oneIn(4) {
		select {
		case <-g.disk.stall(g.dice.IntN(4)):
			stalled = true
			g.dice.pause(30 * time.Millisecond) // The rest of the daemon runs on, as with a slow card.
		case <-time.After(time.Second):
		}
	}
	g.crash()
	kept, dropped := g.disk.powerOff(g.dice)
	f.count("power cuts within a sync or rename", stalled)
	f.add("unsynced sectors dropped", dropped)
	f.add("unsynced sectors kept", kept)
}

// crashOften ends the daemon in each phase of its life by turns, while readings flow.
func (g *gateway) crashOften(rounds int, f *figures, label string, crash func()) {
	stop := g.flow(25 * time.Millisecond)
	life := &life{gateway: g, startUp: 20 * time.Millisecond}
	phases := []func() (note func(*figures)){
		life.starting, life.starting, life.starting, life.reloading, life.reloading, life.running,
		life.running, life.running, life.backlogged, life.draining, life.draining, life.running,
	}
	f.add(label, 0)
	for round := range rounds {
		note := phases[round%len(phases)]()
		crash()
		f.add(label, 1)
		note(f)
		g.uplinks[0].plug()
		g.start()
	}
	stop()
	g.expectEverything(f, crashWindow)
	if aside := g.setAside(); len(aside) > 0 {
		g.t.Errorf("a crash damaged the store: %v", aside)
	}
}

// life has a method for each phase of a daemon that has just been started. It
// returns when it is time for the crash, and its note counts the crash if that
// did hit the phase.
type life struct {
	*gateway
	startUp time.Duration
	// backlogEnd is the fewest records that the consumer has after the drain.
	backlogEnd int
}

func (l *life) starting() (note func(*figures)) {
	l.dice.pause(l.startUp)
	return func(f *figures) { f.count("during start-up", !l.isReady()) }
}

func (l *life) running() (note func(*figures)) {
	began := time.Now()
	l.awaitReady()
	l.startUp = time.Since(began)
	l.dice.pause(500 * time.Millisecond)
	return func(*figures) {}
}

func (l *life) reloading() (note func(*figures)) {
	l.awaitReady()
	l.dice.pause(200 * time.Millisecond)
	l.signal(syscall.SIGHUP)
	l.dice.pause(5 * time.Millisecond)
	return func(f *figures) {
		f.count("between SIGHUP and the end of its reload", !strings.Contains(l.log(), "reloaded"))
	}
}

func (l *life) backlogged() (note func(*figures)) {
	l.uplinks[0].unplug()
	s := l.statusUntil("readings in the buffer, the temp store and the outbox", func(s status) bool {
		return s.Waiting.InMemory > 0 && s.Waiting.OnDisk > 0 && s.Backlog > 3*crashWindow
	})
	l.backlogEnd = l.uplinks[0].tally().records + s.Backlog - crashWindow
	return func(f *figures) { f.add("just after the status showed buffer, temp store and outbox all in use", 1) }
}

func (l *life) draining() (note func(*figures)) {
	up := l.uplinks[0]
	goal := up.tally().records + 1 + l.dice.IntN(sendWindow)
	l.until("a backlog to drain", func() bool { return up.tally().records >= goal })
	return func(f *figures) {
		time.Sleep(50 * time.Millisecond) // What was sent is still on its way to the consumer.
		f.count("during a backlog's drain", up.tally().records < l.backlogEnd)
	}
}
