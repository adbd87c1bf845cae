//go:build system

package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// campus is two real gateways of different topologies and encodings, which
// wait for receipts from a collector that writes to PostgreSQL.
type campus struct {
	t         *testing.T
	db        *database
	broker    *mosquitto
	acl       string
	config    string
	collector *server
	gateways  []*gateway
	sensors   publisher
	slots     int
}

const openACL = "topic readwrite #\n"

func startCampus(t *testing.T) *campus {
	c := &campus{t: t, db: startDatabase(t), acl: writeFile(t, filepath.Join(t.TempDir(), "acl"), openACL)}
	local := startMosquitto(t, anonymous)
	c.broker = startMosquitto(t, anonymous+"\nacl_file "+c.acl)
	c.config = collectorConfig(t, joinTable(c.broker.url())+c.db.table())
	c.collector = startCollector(t, c.config)
	for i, form := range []string{"topology = 'floor'\n", "topology = 'sensor'\nencoding = 'avro'\n"} {
		g := &gateway{t: t, dir: t.TempDir()}
		g.config = writeFile(t, filepath.Join(g.dir, "roomgate.toml"),
			fmt.Sprintf("[gateway]\nid = 'gw-%d'\nstate_dir = 'state'\n[ordering]\ntimeout = '1h'\n", i)+
				uplinkTo(c.broker.url())+"confirm = 'receipt'\n"+form+wirelessRoom(local.url(), "co2", "humidity"))
		c.gateways = append(c.gateways, g.start().subscribed())
	}
	c.sensors = newPublisher(t, local.url())
	return c
}

// measure gives each gateway n more slots.
func (c *campus) measure(n int) {
	for end := c.slots + n; c.slots < end; c.slots++ {
		c.sensors.reading("in/co2", pastSlot(c.slots), float64(500+c.slots))
		c.sensors.reading("in/humidity", pastSlot(c.slots), 40)
	}
}

// produced returns once the gateways have made a record of every slot.
func (c *campus) produced() {
	for _, g := range c.gateways {
		g.statusUntil("every reading", func(s status) bool { return s.Counters["used"] == 2*c.slots })
	}
}

// delivered waits for one whole row for each slot, and for the receipts.
func (c *campus) delivered() {
	c.t.Helper()
	c.db.awaitAnswer(`SELECT gateway, count(*), count(DISTINCT seq), max(seq) FROM transactions
		WHERE measured = jsonb_build_object('co2', 499 + seq, 'humidity', 40) GROUP BY 1 ORDER BY 1`,
		fmt.Sprintf("(gw-0,%d,%[1]d,%[1]d) (gw-1,%[1]d,%[1]d,%[1]d)", c.slots))
	c.db.awaitAnswer("SELECT count(*) FROM transactions", fmt.Sprintf("(%d)", 2*c.slots))
	for _, g := range c.gateways {
		g.statusUntil("the receipts", func(s status) bool { return s.Backlog == 0 })
	}
}

func (c *campus) setACL(lines string) {
	writeFile(c.t, c.acl, lines)
	must(c.t, c.broker.cmd.Process.Signal(syscall.SIGHUP))
}

func TestSystemFogKeepsEveryRecordOnce(t *testing.T) {
	t.Parallel()
	for name, disturb := range map[string]func(*campus){
		// The broker acknowledges records, and takes them to its grave.
		"killed broker": func(c *campus) {
			must(c.t, syscall.Kill(c.collector.pid, syscall.SIGSTOP))
			c.measure(60)
			c.produced()
			c.broker.kill()
			must(c.t, syscall.Kill(c.collector.pid, syscall.SIGCONT))
			c.measure(20)
			c.broker.start(c.t)
		},
		"killed collector": func(c *campus) {
			for range 3 {
				c.measure(20)
				c.collector.end(syscall.SIGKILL)
				c.measure(10)
				c.collector = startCollector(c.t, c.config)
			}
		},
		"denying ACL": func(c *campus) {
			c.setACL(openACL + "topic deny roomgate/+/tx/#\n")
			c.broker.stderr.await("Reloading config")
			c.measure(40)
			c.produced()
			c.broker.stderr.await("Denied PUBLISH from gw-0")
			c.broker.stderr.await("Denied PUBLISH from gw-1")
			c.setACL(openACL)
		},
	} {
		t.Run(strings.ReplaceAll(name, " ", "_"), func(t *testing.T) {
			t.Parallel()
			c := startCampus(t)
			c.measure(10)
			c.delivered()
			disturb(c)
			c.measure(10)
			c.delivered()

			finish(t, "", "roomgate-fog", "send", "gw-1", "describe", "--config", c.config).expect(0, `"topology": "sensor"`)
			finish(t, "", "roomgate-fog", "send", "gw-0", "pause_sensor", "lab-co2", "--config", c.config).expect(1, "gw-0 refused")
			type gateway struct {
				Status  string
				Missing int
				Sensors []struct{ ID string }
			}
			const want = "[{online 0 [{lab-co2} {lab-humidity}]} {online 0 [{lab-co2} {lab-humidity}]}]"
			eventually(t, want, func() bool {
				report := parseJSON[struct{ Gateways []gateway }](finish(t, "", "roomgate-fog", "status", "--json", "--config", c.config))
				return fmt.Sprint(report.Gateways) == want
			})
		})
	}
}
