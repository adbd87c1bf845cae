//go:build system

package test

import (
	"fmt"
	"net"
	"path/filepath"
	"testing"
)

func setsPymodbus(t *testing.T, line string) {
	r := newRemote(t)
	g := newGateway(t, allowAll+quickRoom(r.url)+supplySetpoint(line+"\naddress = 2\nreply_timeout = '5s'", 1)+
		"[[output]]\nid = 'unmapped'\nprofile = 'vav'\nto = 'holding:2'\nmin = 0\nmax = 1\n").start()
	r.setSupply(-2.5)
	g.command("reload").expect(0)
	r.setSupply(21.7)
	r.send("set_output", arguments{"output": "unmapped", "value": 1}).failed("refused the write", "exception 02")
	g.stop()
}

func TestSystemOutputRTU(t *testing.T) {
	dir := t.TempDir()
	master, trunk := filepath.Join(dir, "master"), filepath.Join(dir, "trunk")
	start(t, "socat", "-d", "-d", "pty,rawer,link="+master, "pty,rawer,link="+trunk).stderr.await("starting data transfer")
	startPymodbus(t, "rtu", trunk)
	setsPymodbus(t, fmt.Sprintf("port = %q", master))
}

func TestSystemOutputTCP(t *testing.T) {
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	startPymodbus(t, "tcp", port)
	setsPymodbus(t, fmt.Sprintf("host = %q", address))
}
