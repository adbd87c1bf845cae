package test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

func TestReloadKeepsWaitingReadingsAndBacklog(t *testing.T) {
	t.Parallel()
	local, fog := startFog(t), startFog(t)
	const ordering = "[ordering]\ntimeout = '1h'\n"
	g := newGateway(t, ordering+uplinkTo("tcp://"+freeAddress(t))+wirelessRoom(local.url, "co2", "humidity")).start().subscribed()
	sensors := newPublisher(t, local.url)
	sensors.reading("in/co2", pastSlot(0), 500)
	sensors.reading("in/humidity", pastSlot(0), 40)
	sensors.reading("in/co2", pastSlot(1), 600)
	g.statusUntil("a backlog", func(s status) bool { return s.Backlog == 1 && s.Waiting.InMemory == 1 })

	good := ordering + uplinkTo(fog.url) + wirelessRoom(local.url, "co2", "humidity", "damper")
	g.configure(strings.Replace(good, "topic", "topik", 1))
	g.command("reload").expect(2, "topik", "runs on with its old configuration")
	g.command("status").expect(0, "lab-co2")

	g.configure(good)
	g.command("reload").expect(0, "1 room and 3 sensors")
	sensors.reading("in/damper", pastSlot(1), 10)
	sensors.reading("in/humidity", pastSlot(1), 41)
	records := fog.stdout.records(2)
	expectRecords(t, records, "1 0'0 [{co2 500} {humidity 40}]", "2 1'0 [{co2 600} {damper 10} {humidity 41}]")
	if records[0].Epoch != records[1].Epoch || strings.Count(g.stderr.String(), ": connected") != 2 {
		t.Error("a reload is no restart, and keeps the ingest's connection")
	}
}

func TestHangupsCostNoSlot(t *testing.T) {
	t.Parallel()
	fog := startFog(t)
	rooms := func(n int) string {
		toml := "[ordering]\ninterval = '50ms'\ntimeout = '1h'\n" + uplinkTo(fog.url)
		for i := range n {
			toml += fmt.Sprintf("[[room]]\nid = 'r%d'\n[[sensor]]\nid = 's%[1]d'\nroom = 'r%[1]d'\ndriver = 'sim'\n", i)
		}
		return toml
	}
	g := newGateway(t, rooms(1)).start()
	var records []record.Transaction
	for n := 2; n <= 6; n++ {
		g.configure(rooms(n))
		_ = g.cmd.Process.Signal(syscall.SIGHUP)
		records = fog.stdout.recordsUntil("the new room", func(rec record.Transaction) bool { return rec.Room == record.ID(fmt.Sprint("r", n-1)) })
	}
	last := map[record.ID]time.Time{}
	for i, rec := range records {
		if before, ok := last[rec.Room]; rec.Seq != uint64(i+1) || rec.Missing != nil || ok && rec.Time.Sub(before) != 50*time.Millisecond {
			t.Fatalf("record %d is %+v, after one of %v", i, rec, before)
		}
		last[rec.Room] = rec.Time
	}
}

func TestNewGatewayIDKeepsTheBacklog(t *testing.T) {
	t.Parallel()
	local, fog := startFog(t), startFog(t)
	g := newGateway(t, uplinkTo("tcp://"+freeAddress(t))+wirelessRoom(local.url, "co2")).start().subscribed()
	newPublisher(t, local.url).reading("in/co2", pastSlot(0), 500)
	g.statusUntil("a backlog", func(s status) bool { return s.Backlog == 1 })
	writeFile(t, g.config, "[gateway]\nid = 'renamed'\nstate_dir = 'state'\n"+uplinkTo(fog.url)+wirelessRoom(local.url, "co2"))
	g.command("reload").expect(0)
	if rec := fog.stdout.records(1)[0]; rec.Gateway != "renamed" || rec.Seq != 1 {
		t.Errorf("got %+v", rec)
	}
}
