package test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"
)

func TestFogConfirmsEveryTopologyBehindALogin(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	password := fmt.Sprintf("password_file = %q\n", writeFile(t, filepath.Join(dir, "password"), "correct-horse"))
	toml := "[collector]\nstate_dir = 'state'\n[listen]\naddress = '127.0.0.1:0'\n"
	topologies := []string{"building", "floor", "room", "sensor"}
	for _, id := range topologies {
		toml += fmt.Sprintf("[[gateway]]\nid = %q\n", id) + password
	}
	config := writeFile(t, filepath.Join(dir, "fog.toml"), toml)
	collector, local := start(t, "roomgate-fog", "--config", config), startFog(t)
	url := regexp.MustCompile(`tcp://[\d.:]+`).FindString(collector.stderr.await("listening"))

	var gateways []*gateway
	for i, id := range topologies {
		g := &gateway{t: t, dir: t.TempDir()}
		g.config = writeFile(t, filepath.Join(g.dir, "roomgate.toml"), fmt.Sprintf(
			"[gateway]\nid = %q\nstate_dir = 'state'\n%susername = %[1]q\ntopology = %[1]q\nencoding = %[3]q\nconfirm = 'receipt'\n",
			id, uplinkTo(url), []string{"json", "avro"}[i%2])+password+wirelessRoom(local.url, "co2", "humidity"))
		g.process = start(t, "roomgate", "run", "--config", g.config)
		g.stderr.await("runs as")
		gateways = append(gateways, g.subscribed())
	}
	gateways[0].command("check", "--connect").expect(0)
	sensors := newPublisher(t, local.url)
	sensors.reading("in/co2", pastSlot(0), 800)
	sensors.reading("in/humidity", pastSlot(0), 40)

	for _, rec := range collector.stdout.records(len(gateways)) {
		if got := fmt.Sprint(rec.Seq, rec.Values, rec.Parts, rec.Occupancy != nil); got != "1 [{co2 800} {humidity 40}] 0 true" {
			t.Errorf("gateway %s: %s", rec.Gateway, got)
		}
	}
	for _, g := range gateways {
		g.statusUntil("the receipt", func(s status) bool { return s.Backlog == 0 })
	}
	finish(t, "", "roomgate-fog", "send", "sensor", "describe", "--config", config).expect(0, "lab-humidity")
	finish(t, "", "roomgate-fog", "status", "--config", config).expect(0, "records 4,", "refused 0,")
}
