//go:build system

package test

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roomgate/gateway/model/record"
)

func startPymodbus(t *testing.T, kind, where string) *process {
	t.Helper()
	p := start(t, "/usr/bin/python3", "testdata/modbus_server.py", kind, where)
	p.stdout.await("serving")
	return p
}

// readsPymodbus runs a gateway on the line that the keys select, through an
// outage of the server.
func readsPymodbus(t *testing.T, line string, serve func() *process) {
	want := map[record.Quantity]float64{"co2": 602, "supply_temperature": -10, "unit_3": 603,
		"presence": 1, "pump": 0, "motion": 1, "door": 0, "window": 1}
	everyType := "address = 1\n"
	for i, order := range []string{"ABCD", "CDAB", "BADC", "DCBA"} {
		for j, dataType := range []string{"float32", "int32", "uint32"} {
			q := dataType + "_" + strings.ToLower(order)
			everyType += fmt.Sprintf("read.%s = { from = 'input:%d', type = %q, order = %q }\n", q, 6*i+2*j, dataType, order)
			want[record.Quantity(q)] = []float64{21.7, -123456, 4000000001}[j]
		}
	}
	sensor := func(id, keys string) string { return sensorTable(id, "modbus", "profile = 'trunk'\n"+keys) }

	server, fog := serve(), startFog(t)
	g := newGateway(t, strings.Replace(quickRoom(fog.url), "200ms", "1s", 1)+"[profile.trunk]\n"+line+"\n"+
		sensor("types", everyType)+
		sensor("vav", `address = 2
			read.co2 = { from = "holding:0" }
			read.supply_temperature = { from = "holding:1", type = "int16", scale = 0.1 }
			read.unmapped = { from = "holding:2" }`)+
		sensor("bits", `address = 2
			max_gap = 8
			read.presence = { from = "coil:0" }
			read.pump = { from = "coil:8" }
			read.motion = { from = "coil:9" }
			read.door = { from = "discrete:0" }
			read.window = { from = "discrete:8" }`)+
		sensor("third", "address = 3\nread.unit_3 = { from = 'holding:0' }")+
		sensor("dead", "address = 9\nreply_timeout = '200ms'\nread.humidity = { from = 'input:0' }")).start()

	records := awaitValues(fog, want)
	if missing := records[len(records)-1].Missing; !slices.Contains(missing, "unmapped") || !slices.Contains(missing, "humidity") {
		t.Errorf("missing are %v; want the unmapped register and the dead device", missing)
	}
	g.stderr.await("holding:2: Modbus exception 02 (illegal data address)")
	g.stderr.await("no answer from address 9")

	server.kill()
	g.statusUntil("the loss", func(s status) bool { return s.sensor("third").Problem != "" })
	before := len(fog.stdout.all())
	serve()
	fog.stdout.recordsUntil("the return", func(rec record.Transaction) bool {
		before--
		number, _ := rec.Values.Get("unit_3")
		return before < -2 && number == 603
	})
	g.stop()
}

func TestSystemModbusRTU(t *testing.T) {
	dir := t.TempDir()
	master, trunk := filepath.Join(dir, "master"), filepath.Join(dir, "trunk")
	start(t, "socat", "-d", "-d", "pty,rawer,link="+master, "pty,rawer,link="+trunk).stderr.await("starting data transfer")
	readsPymodbus(t, fmt.Sprintf("port = %q\nbaud = 9600", master), func() *process { return startPymodbus(t, "rtu", trunk) })
}

func TestSystemModbusTCP(t *testing.T) {
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	readsPymodbus(t, fmt.Sprintf("host = %q", address), func() *process { return startPymodbus(t, "tcp", port) })
}
