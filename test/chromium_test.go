//go:build system

package test

import (
	"os"
	"strings"
	"testing"
)

// render returns the page as Chromium has it after some seconds of its time.
func render(t *testing.T, url, size string) string {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + t.TempDir(),
		"--window-size=" + size, "--virtual-time-budget=5000", "--dump-dom", url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	return finish(t, "", "chromium", args...).expect(0).stdout
}

func expectRendered(t *testing.T, dom string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(dom, text) {
			t.Fatalf("%q is not in:\n%s", text, dom)
		}
	}
}

func TestSystemPageInChromium(t *testing.T) {
	broker, fogPage := startFogWithPage(t)
	g := newGateway(t, "[http]\nlisten = '127.0.0.1:0'\n[ordering]\ntimeout = '2s'\n"+staleAir+uplinkTo(broker.url)+wirelessRoom(broker.url, "co2", "humidity"))
	url := pageOf(g.start().subscribed().process)
	expectRendered(t, render(t, url, "1280,900"), "nothing yet", "no current estimate · 1 room left out", "No transaction in the last 24 hours")

	fillLab(t, g, broker.url)
	newPublisher(t, broker.url).publish("in/co2", "<img src=x onerror=alert(1)>")
	g.statusUntil("the bad message", func(s status) bool { return s.Counters["invalid"] == 1 })
	for _, size := range []string{"1280,900", "390,800"} {
		dom := render(t, url, size)
		expectRendered(t, dom, "Building cp", "Floor 1", "1,400&nbsp;ppm", "▲ stale-air", "lab-humidity", ">live, ",
			`<path class="co2"`, `<circle class="imputed"`, `<path class="revised"`, "&lt;img src=x")
		if strings.Contains(dom, "<img src=\"x\"") {
			t.Error("a payload has become markup")
		}
	}
	expectRendered(t, render(t, fogPage, "1280,900"), "roomgate-fog", "Building cp", "1,400&nbsp;ppm", `<path class="revised"`, ">online<")
}

func TestSystemPageLeavesStaleRoomsOutOfItsTotals(t *testing.T) {
	fog, url := startFogWithPage(t)
	gateway := newPublisher(t, fog.url)
	gateway.publish(recordJSON("e", 1, "cp/1/hall", 120, 0, occupiedBy(3)))
	gateway.publish(recordJSON("e", 2, "cp/2/office", 120, 0, occupiedBy(2)))
	gateway.publish(recordJSON("e", 3, "cp/1/lab", -10, 0, occupiedBy(8)))
	fog.stdout.records(3)
	expectRendered(t, render(t, url, "1280,900"), "<dd>8<small>2 rooms left out", "<dd>1 of 1<",
		"Floor 1<small>8 people · 1 room left out", "Floor 2<small>no current estimate · 1 room left out")
}

func TestSystemPageShowsRangesAndCountsPresenceRooms(t *testing.T) {
	fog, url := startFogWithPage(t)
	publishEstimates(newPublisher(t, fog.url))
	fog.stdout.records(5)
	expectRendered(t, render(t, url, "1280,900"), "<dd>11<small>2 rooms by presence only · 1 room left out",
		"Floor 1<small>9 people · 2 rooms by presence only", "Floor 2<small>2 people<", "<span>at least</span>1<span>person",
		"<span></span>0<span>people", "<dd>8<small>likely 6 to 11", "<dd>2.4&nbsp;/h", `<path class="likely"`)
}
