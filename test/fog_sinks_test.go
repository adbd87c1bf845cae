//go:build system

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

func TestSystemFogPostgres(t *testing.T) {
	t.Parallel()
	db, broker := startDatabase(t), startMosquitto(t, anonymous)
	receipts := broker.subscribe(t, "roomgate/gw/receipt")
	config := collectorConfig(t, "stale_after = '1h'\n"+joinTable(broker.url())+db.table())
	collector := startCollector(t, config)
	gateway := newPublisher(t, broker.url())
	const text = `'); DROP TABLE transactions; --`
	publishAll := func() {
		gateway.publish(recordJSON("a", 1, "cp/1/lab", 5, 1, occupiedBy(8)))
		gateway.publish(recordJSON("a", 2, "cp/1/lab", 5, 0, occupiedBy(99)))
		gateway.publish(recordJSON("a", 3, "cp/1/lab", 10, 0, occupiedBy(99)))
		gateway.publish(recordJSON("a", 4, "cp/1/lab", 10, 2, occupiedBy(7)))
		gateway.publish(recordJSON("a", 5, "cp/1/hall", 120, 0, occupiedBy(3)))
		gateway.publish(recordJSON("a", 6, "cp/2/office", 5, 0, `"values":{},"note":"PostgreSQL cannot hold \u0000"`))
		gateway.publish(recordJSON("a", 7, "cp/2/office", 5, 0, occupiedBy(0)+`,"note":"`+text+`"`))
		gateway.publish(recordJSON("a", 8, "annex/0/tie", 5, 0, `"clock":"unsynced","values":{"co2":1,"damper":1}`))
		gateway.publish(recordJSON("b", 9, "annex/0/tie", 5, 0, `"values":{"co2":2}`))
		gateway.publish(recordJSON("c", 10, "annex/0/tie", 5, 0, `"clock":"unsynced","values":{"co2":3,"humidity":3}`))
	}
	check := func() {
		t.Helper()
		db.awaitAnswer("SELECT synced, measured->'co2', measured->'damper', measured->'humidity' FROM transactions WHERE room = 'tie'", "(t,2,1,3)")
		db.awaitAnswer("SELECT room, rev, people FROM transactions ORDER BY room, time", "(hall,0,3) (lab,2,7) (lab,1,8) (office,0,0) (tie,0,)")
		db.awaitAnswer("SELECT record->>'note' FROM transactions WHERE room = 'office'", `("`+text+`")`)
		db.awaitAnswer("SELECT * FROM floors_now ORDER BY 1, 2", "(annex,0,1,0,,0,0,0,0) (cp,1,2,1,8,1,3,0,0) (cp,2,1,0,0,0,0,0,0)")
		db.awaitAnswer("SELECT * FROM buildings_now WHERE building = 'cp'", "(cp,3,1,8,1,3,0,0)")
		db.awaitAnswer("SELECT rooms, occupied, people FROM buildings WHERE building = 'cp' ORDER BY time", "(1,1,3) (1,1,7) (2,1,8)")
	}
	publishAll()
	check()
	receipts.await(`"epoch":"c"`)
	state := filepath.Join(filepath.Dir(config), "state")
	if refused, _ := os.ReadFile(filepath.Join(state, "refused.jsonl")); strings.Count(string(refused), "cannot hold") != 1 {
		t.Errorf("refused.jsonl holds %s", refused)
	}

	// A collector that has lost its state writes it all again, through an outage.
	collector.end(syscall.SIGTERM)
	must(t, os.RemoveAll(state))
	db.end(syscall.SIGQUIT)
	collector = startCollector(t, config).await("postgres cannot be written")
	publishAll()
	gateway.publish(recordJSON("d", 11, "cp/1/lab", 5, 0, occupiedBy(99)))
	status := finish(t, "", "roomgate-fog", "status", "--config", config).expect(0, "see that the server runs")
	if strings.Contains(receipts.String(), `"epoch":"d"`) {
		t.Error("a record got its receipt while the database was down")
	}
	db.start()
	receipts.await(`"epoch":"d"`)
	check()
	if said := collector.said() + status.stdout; strings.Contains(said, databasePassword) {
		t.Errorf("the password is in:\n%s", said)
	}

	collector.end(syscall.SIGTERM)
	_, err := db.conn.Exec(t.Context(), "UPDATE format SET version = 2")
	must(t, err)
	startCollector(t, config).await("the tables have format 2")
}

func TestSystemFogKafka(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(6, "roomgate"))
	must(t, err)
	t.Cleanup(cluster.Close)
	broker := startMosquitto(t, anonymous)
	receipts := broker.subscribe(t, "roomgate/gw/receipt")
	startCollector(t, collectorConfig(t, joinTable(broker.url())+fmt.Sprintf("[kafka]\nbrokers = [%q]\n", cluster.ListenAddrs()[0])))
	gateway := newPublisher(t, broker.url())
	const records, rooms = 200, 10
	for seq := 1; seq <= records; seq++ {
		for range 2 {
			gateway.publish(recordJSON("e", seq, fmt.Sprint("cp/1/room-", seq%rooms), records-seq, 0, `"values":{"co2":700}`))
		}
	}
	receipts.await(fmt.Sprint(records, "]"))

	read := finish(t, "", "kcat", "-C", "-b", cluster.ListenAddrs()[0], "-t", "roomgate", "-e", "-q", "-f", `%p %k %s\n`).expect(0)
	count, partitionOf, last, partitions := 0, map[string]int{}, map[string]uint64{}, map[int]bool{}
	for line := range strings.Lines(read.stdout) {
		fields := strings.SplitN(line, " ", 3)
		partition, _ := strconv.Atoi(fields[0])
		key, rec := fields[1], parseRecord(t, fields[2])
		if before, seen := partitionOf[key]; key != "gw/"+string(rec.Room) || seen && before != partition || rec.Seq <= last[key] {
			t.Fatalf("out of place: %s", line)
		}
		count, partitionOf[key], last[key], partitions[partition] = count+1, partition, rec.Seq, true
	}
	if count != records || len(partitions) < 2 {
		t.Errorf("%d records in %d partitions", count, len(partitions))
	}
}
