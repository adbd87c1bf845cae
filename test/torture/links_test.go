//go:build system

package torture

import (
	"sync"
	"testing"
	"time"
)

const (
	// sendWindow is the most records that a broken connection may repeat.
	sendWindow = 64
	// inFullFlow is more bytes than logging in and subscribing take.
	inFullFlow = 2000
)

// linkCuts breaks the ingest and the uplink, each as soon as it is back.
func linkCuts(t *testing.T, rounds int, f *figures) {
	g := newGateway(t, busyRooms)
	stop := g.flow(100 * time.Millisecond)
	f.add("link cuts", 0)
	f.add("of the ingest", 0)
	f.add("of the uplink", 0)
	var both sync.WaitGroup
	for name, link := range map[string]*proxy{"ingest": g.ingest, "uplink": g.uplinks[0].proxy} {
		both.Go(func() {
			t.Run(name, func(t *testing.T) {
				// A copy of its own, since a test may only fail from its own goroutine.
				g := *g
				g.t, g.dice = t, newDice(t, "cuts")
				for range rounds {
					kind := g.cut(link)
					f.add("link cuts", 1)
					f.add("of the "+name, 1)
					f.add(kind, 1)
				}
			})
		})
	}
	both.Wait()
	stop()
	g.expectEverything(f, sendWindow)
}

// cut breaks one connection, and returns how.
func (g *gateway) cut(link *proxy) (kind string) {
	var c *connection
	switch g.dice.IntN(4) {
	case 0:
		kind, c = "by a reset right after connecting (flapping)", g.awaitLive(link, 1)
		g.dice.pause(5 * time.Millisecond)
		c.reset()
	case 1:
		kind, c = "by a reset at a random byte", g.awaitLive(link, inFullFlow)
		c.fuse.Store(c.carried.Load() + 1 + g.dice.Int64N(5000))
	case 2:
		kind, c = "by a black hole one way, then a reset", g.awaitLive(link, inFullFlow)
		deaf := g.dice.oneIn(2)
		c.deaf.Store(deaf)
		c.mute.Store(!deaf)
		g.dice.pause(3 * time.Second)
		c.reset()
	default:
		kind, c = "by an outage of up to 2 s", g.awaitLive(link, inFullFlow)
		link.unplug()
		g.dice.pause(2 * time.Second)
		link.plug()
	}
	g.until("the end of a connection", c.ended.Load)
	return kind
}

func (g *gateway) awaitLive(link *proxy, bytes int64) (c *connection) {
	g.t.Helper()
	g.until("a new connection", func() bool { c = link.live(bytes); return c != nil })
	return c
}

// silentLinks swallows a connection for good, so the daemon must notice by
// itself. On the ingest that takes a keepalive, which only the full run has time for.
func silentLinks(t *testing.T, rounds int, f *figures) {
	g := newGateway(t, busyRooms)
	stop := g.flow(100 * time.Millisecond)
	for round := range rounds {
		name, link := "uplink", g.uplinks[0].proxy
		if round%2 == 1 {
			name, link = "ingest", g.ingest
		}
		c := g.awaitLive(link, inFullFlow)
		g.dice.pause(time.Second)
		c.deaf.Store(true)
		c.mute.Store(true)
		began, said := time.Now(), len(g.log())
		g.until("the daemon to give up a silent "+name, c.ended.Load)
		f.add("black holes that never end", 1)
		f.most("most seconds to notice one on the "+name, int(time.Since(began).Round(time.Second).Seconds()))
		g.awaitLog(said, name)
	}
	stop()
	g.expectEverything(f, sendWindow)
}
