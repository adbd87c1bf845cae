package test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"roomgate/gateway/model/record"
)

// adapter is a USB serial adapter: a pty behind a name that comes and goes.
type adapter struct {
	t         *testing.T
	name      string
	far, near *os.File
}

func newAdapter(t *testing.T) *adapter {
	return &adapter{t: t, name: filepath.Join(t.TempDir(), "usb-sensor")}
}

// plug runs device on the far end of a new pty, until that is closed.
func (a *adapter) plug(device func(far *os.File)) {
	a.t.Helper()
	far, near, err := pty.Open()
	if err != nil {
		a.t.Skipf("no pty: %v", err)
	}
	a.far, a.near = far, near
	a.t.Cleanup(func() { far.Close(); near.Close() })
	if err := os.Symlink(near.Name(), a.name); err != nil {
		a.t.Fatal(err)
	}
	go device(far)
}

func (a *adapter) unplug() {
	os.Remove(a.name)
	a.far.Close()
	a.near.Close()
}

// answering is a device that gives one reply to one request, both in hex.
func answering(request, reply string) func(*os.File) {
	decode := func(text string) []byte {
		data, _ := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
		return data
	}
	return func(far *os.File) {
		var heard []byte
		for chunk := make([]byte, 64); ; {
			n, err := far.Read(chunk)
			if err != nil {
				return
			}
			heard = append(heard, chunk[:n]...)
			if bytes.HasSuffix(heard, decode(request)) {
				heard = nil
				_, _ = far.Write(decode(reply))
			}
		}
	}
}

// printing is a board that prints a line over and over.
func printing(line string) func(*os.File) {
	return func(far *os.File) {
		for range time.Tick(50 * time.Millisecond) {
			if _, err := far.WriteString(line + "\r\n"); err != nil {
				return
			}
		}
	}
}

// quickRoom returns the tables of room "lab", which is read five times a second.
func quickRoom(uplink string) string {
	return "[ordering]\ninterval = '200ms'\n" + uplinkTo(uplink) + "[[room]]\nid = 'lab'\nvolume = '240 m3'\n"
}

func sensorTable(id, driver, keys string) string {
	return fmt.Sprintf("[[sensor]]\nid = %q\nroom = 'lab'\ndriver = %q\n%s\n", id, driver, keys)
}

// awaitValues returns the records up to the first that has all these values.
func awaitValues(fog fog, want map[record.Quantity]float64) []record.Transaction {
	return fog.stdout.recordsUntil(fmt.Sprint(want), func(rec record.Transaction) bool {
		for q, number := range want {
			if got, ok := rec.Values.Get(q); !ok || got != number {
				return false
			}
		}
		return true
	})
}

func TestSerialSensorsAbsentAtBootThenUnpluggedThenBack(t *testing.T) {
	t.Parallel()
	const (
		readMHZ19 = "FF 01 86 00 00 00 00 00 79"
		readS8    = "FE 04 00 00 00 04 E5 C6"
	)
	for _, tc := range []struct {
		driver, keys        string
		first, second       func(*os.File)
		firstPPM, secondPPM float64
	}{
		{
			"mhz19", "warmup = '0s'",
			answering(readMHZ19, "FF 86 02 20 00 00 00 00 58"), answering(readMHZ19, "00 FF FF 86 0D E5 3D 40 42 CF FA"), 544, 3557,
		},
		{
			"senseair-s8", "",
			answering(readS8, "FE 04 08 00 00 00 00 00 00 01 90 16 E6"), answering(readS8, "FE 04 FE 04 08 00 00 00 00 00 00 02 64 17 91"), 400, 612,
		},
		{
			"lines", "baud = 115200\nread.co2 = { from = 'CO2' }",
			printing("CO2=1250 t=nan"), printing(`{"CO2":731}`), 1250, 731,
		},
	} {
		t.Run(tc.driver, func(t *testing.T) {
			t.Parallel()
			fog, usb := startFog(t), newAdapter(t)
			g := newGateway(t, quickRoom(fog.url)+sensorTable("air", tc.driver, fmt.Sprintf("port = %q\n%s", usb.name, tc.keys))).start()
			g.stderr.await("plug the adapter in")

			usb.plug(tc.first)
			awaitValues(fog, map[record.Quantity]float64{"co2": tc.firstPPM})
			usb.unplug()
			g.statusUntil("the loss", func(s status) bool { return strings.Contains(s.sensor("air").Problem, usb.name) })

			usb.plug(tc.second)
			for _, rec := range awaitValues(fog, map[record.Quantity]float64{"co2": tc.secondPPM}) {
				if ppm, _ := rec.Values.Get("co2"); ppm != tc.firstPPM && ppm != tc.secondPPM {
					t.Errorf("the sensor never said %v", ppm)
				}
			}
			g.stop()
		})
	}
}

func TestASilentSerialPortHoldsUpNeitherAnotherNorShutdown(t *testing.T) {
	t.Parallel()
	fog, silent, board := startFog(t), newAdapter(t), newAdapter(t)
	silent.plug(func(*os.File) {})
	board.plug(printing("41.5,21.7"))
	g := newGateway(t, quickRoom(fog.url)+
		sensorTable("air", "mhz19", fmt.Sprintf("port = %q", silent.name))+
		sensorTable("board", "lines", fmt.Sprintf("port = %q\ncolumns = ['humidity', 'temperature']", board.name))).start()
	awaitValues(fog, map[record.Quantity]float64{"humidity": 41.5, "temperature": 21.7})
	g.stderr.await("no answer from an MH-Z19")
	g.stop()
}

func TestCheckFindsConflictsOnASerialPort(t *testing.T) {
	t.Parallel()
	port := fmt.Sprintf("port = %q\n", newAdapter(t).name)
	newGateway(t, "[[room]]\nid = 'lab'\n"+
		sensorTable("vav", "modbus", port+"address = 1\nread.air_flow = { from = 'input:0' }")+
		sensorTable("duct", "modbus", port+"address = 2\nbaud = 19200\nread.temperature = { from = '40008' }")+
		sensorTable("air", "mhz19", port),
	).command("check").expect(2, `modbus sensor "vav" has baud = 9600`, `write "holding:7"`, "give each a port of its own")
}
