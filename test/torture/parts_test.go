//go:build system

package torture

import (
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// part is a piece of the chain that can fail.
type part interface {
	// fail deals it a fault, and returns how to end that.
	fail(dice, *figures) (mend func())
}

// hosts gives each server that restarts a loopback address of its own, where
// no other can take its port meanwhile.
var hosts atomic.Uint32

func ownAddress(t *testing.T) (host, port string) {
	host = fmt.Sprint("127.0.1.", 2+hosts.Add(1)%250)
	listener, err := net.Listen("tcp", host+":0")
	must(t, err)
	defer listener.Close()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return host, port
}

// program is a part that is stopped or killed, and started again.
type program struct {
	*process
	t     *testing.T
	name  string
	start func() *process
	// ready is what it logs once it has started.
	ready string
	stop  syscall.Signal
	// afterKill, if set, does further harm, or tidies up.
	afterKill func(dice, *figures)
}

// run starts it for the first time.
func (p *program) run() *program {
	p.process = p.start()
	p.t.Cleanup(func() {
		if p.t.Failed() {
			p.t.Logf("the last words of %s:\n%s", p.name, p.lastWords())
		}
	})
	for began := time.Now(); !p.isReady(); time.Sleep(5 * time.Millisecond) {
		if p.hasEnded() || time.Since(began) > patience {
			p.t.Fatalf("%s does not start", p.name)
		}
	}
	return p
}

func (p *program) isReady() bool { return strings.Contains(p.log(), p.ready) }

func (p *program) fail(d dice, f *figures) (mend func()) {
	f.add("faults of "+p.name, 1)
	f.add(p.name+": "+p.end(d, f), 1)
	return func() {
		p.process = p.start()
		if d.oneIn(4) {
			d.pause(100 * time.Millisecond)
			f.add(p.name+": once more within 0.1 s of its start", 1)
			p.end(d, f)
			p.process = p.start()
		}
	}
}

func (p *program) end(d dice, f *figures) (how string) {
	if p.hasEnded() {
		p.t.Fatalf("%s ended by itself: %v", p.name, p.cmd.ProcessState)
	}
	ready := p.isReady()
	if d.oneIn(2) {
		p.signal(p.stop)
		select {
		case <-p.ended:
		case <-time.After(patience):
			p.t.Fatalf("%s does not stop", p.name)
		}
		// One that is still starting may not handle the signal yet.
		if ready && !p.cmd.ProcessState.Success() {
			p.t.Fatalf("%s stopped with %v", p.name, p.cmd.ProcessState)
		}
		return "stops"
	}
	p.kill()
	if p.afterKill != nil {
		p.afterKill(d, f)
	}
	return "kills"
}

// link is a part between two programs.
type link struct {
	*proxy
	name string
}

func (l link) fail(d dice, f *figures) (mend func()) {
	connections := l.connections()
	f.add("faults of "+l.name, 1)
	f.count(l.name+": faults while it had no connection", len(connections) == 0)
	how, fuse := d.IntN(4), 1+d.Int64N(2000)
	for _, c := range connections {
		switch how {
		case 0:
			c.fuse.Store(c.carried.Load() + fuse)
		case 1:
			c.deaf.Store(true)
		case 2:
			c.mute.Store(true)
		}
	}
	if how == 3 {
		l.unplug()
	}
	f.add(l.name+": "+[]string{"resets at a random byte", "black holes one way", "black holes one way", "outages"}[how], 1)
	return func() {
		for _, c := range connections {
			c.reset()
		}
		l.plug()
	}
}
