package test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"roomgate/gateway/model/record"
)

const allowAll = "trust_clock = true\nallow_commands = ['resend', 'deploy_sensor', 'remove_sensor', 'pause_sensor', 'resume_sensor', 'install_model', 'set_output']\n"

// remote commands gateway "gw" through a broker, and hears all that it sends.
type remote struct {
	publisher
	url              string
	replies, records *output
	sent             int
}

type arguments map[string]any

type answer struct {
	t      *testing.T
	ID     string
	OK     bool
	Error  string
	Result json.RawMessage
}

func newRemote(t *testing.T) *remote {
	url := startFog(t).url
	r := &remote{publisher: newPublisher(t, url), url: url, replies: newOutput(t), records: newOutput(t)}
	for filter, to := range map[string]*output{"roomgate/gw/reply": r.replies, "roomgate/gw/tx/#": r.records} {
		r.wait(r.client.Subscribe(filter, 1, func(_ mqtt.Client, m mqtt.Message) { fmt.Fprintf(to, "%s\n", m.Payload()) }))
	}
	return r
}

// send gives the command a new id, unless it has one. Like any careful sender
// it repeats itself until a reply comes, since the gateway may be reconnecting.
func (r *remote) send(kind string, given arguments) answer {
	r.t.Helper()
	r.sent++
	command := arguments{"id": fmt.Sprint("c", r.sent), "command": kind, "expires": time.Now().Add(10 * time.Minute)}
	maps.Copy(command, given)
	payload, _ := json.Marshal(command)
	earlier, done := len(r.replies.all()), make(chan struct{})
	defer close(done)
	go func() {
		for {
			r.client.Publish("roomgate/gw/command", 1, false, payload)
			select {
			case <-done:
				return
			case <-time.After(time.Second):
			}
		}
	}()
	var a answer
	r.replies.until("the reply to "+kind, func(line string) bool {
		a, earlier = answer{t: r.t}, earlier-1
		return earlier < 0 && json.Unmarshal([]byte(line), &a) == nil && a.ID == command["id"]
	})
	return a
}

func (a answer) done(texts ...string) { a.t.Helper(); a.expect(true, string(a.Result), texts) }

func (a answer) failed(texts ...string) { a.t.Helper(); a.expect(false, a.Error, texts) }

func (a answer) expect(ok bool, got string, texts []string) {
	a.t.Helper()
	if a.OK != ok || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got, text) }) {
		a.t.Fatalf("the reply to %s is ok=%v %s%s; want ok=%v with %q", a.ID, a.OK, a.Error, a.Result, ok, texts)
	}
}

// recordOf returns the first record of a slot.
func (r *remote) recordOf(slot time.Time) record.Transaction {
	r.t.Helper()
	records := r.records.recordsUntil(fmt.Sprint("the record of ", slot), func(rec record.Transaction) bool { return rec.Time.Equal(slot) })
	return records[len(records)-1]
}

// patientLab is room "lab", whose records go out only when they are complete.
func (r *remote) patientLab(quantities ...string) string {
	return "[ordering]\ntimeout = '1h'\n" + uplinkTo(r.url) + wirelessRoom(r.url, quantities...)
}

func TestRemoteIsOffUntilAllowed(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	g := newGateway(t, r.patientLab("co2")).start()
	for kind, given := range map[string]arguments{
		"resend": {"from": pastSlot(0), "to": time.Now()}, "deploy_sensor": {"toml": "[[sensor]]"}, "remove_sensor": {"sensor": "lab-co2"},
		"pause_sensor": {"sensor": "lab-co2"}, "resume_sensor": {"sensor": "lab-co2"},
		"install_model": {"room": "lab", "model": []byte("x")}, "set_output": {"output": "fan", "value": 1},
	} {
		r.send(kind, given).failed(`add "` + kind + `" to allow_commands under [gateway]`)
	}
	g.stderr.await("(set_output fan = 1) is refused")

	g.configure("allow_commands = ['pause_sensors']\n" + r.patientLab("co2"))
	g.command("reload").expect(2, `did you mean "pause_sensor"?`)
	g.configure("allow_commands = ['pause_sensor']\n" + r.patientLab("co2"))
	g.command("reload").expect(0)
	r.send("pause_sensor", arguments{"sensor": "lab-co2"}).done()
	r.send("resume_sensor", arguments{"sensor": "lab-co2"}).failed("allow_commands")
}

func TestRemoteResend(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	g := newGateway(t, allowAll+r.patientLab("co2")).start().subscribed()
	for i := range 4 {
		r.reading("in/co2", pastSlot(i), float64(500+100*i))
	}
	first := r.records.records(4)
	r.send("resend", arguments{"from": pastSlot(1), "to": pastSlot(3), "room": "lob"}).failed(`no room "lob"`)
	r.send("resend", arguments{"from": pastSlot(1), "to": pastSlot(3), "room": "lab"}).done(`"records":2`)
	for i, again := range r.records.records(6)[4:] {
		want := first[1+i]
		want.Seq = uint64(5 + i)
		if want.Occupancy == nil || !reflect.DeepEqual(again, want) {
			t.Errorf("resent %+v, want %+v", again, want)
		}
	}
	g.stderr.await("has queued 2 records")
}

const deployedDamper = "[[sensor]]\nid = 'vav'\nroom = 'lab'\ndriver = 'mqtt'\ntopic = 'in/damper'\ntime = 'ts'\nread.damper = { from = 'value' }\n"

func TestRemoteDeployAndRemove(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	toml := allowAll + r.patientLab("co2", "humidity")
	g := newGateway(t, toml).start().subscribed()
	r.reading("in/co2", pastSlot(0), 500)
	g.statusUntil("the reading", func(s status) bool { return s.Waiting.InMemory == 1 })

	deploy := func(text string) answer { return r.send("deploy_sensor", arguments{"toml": text}) }
	deploy(strings.Replace(deployedDamper, "topic", "topik", 1)).failed(`<deployed vav>:5: sensor "vav": topik`, `did you mean "topic"?`)
	deploy(deployedDamper+"[[output]]\nid = 'fan'\n").failed(":8:", "one [[sensor]] table and nothing else")
	g.configure(toml + "[[room]]\nid = 'unfinished'\nvolume =")
	deploy(deployedDamper).done(`"sensor":"vav"`)
	g.command("status").expect(0, "vav")
	g.configure(toml)

	g.kill()
	g.command("check").expect(0, "3 sensors")
	g.start().subscribed()
	r.reading("in/humidity", pastSlot(0), 40)
	r.reading("in/damper", pastSlot(0), 10)
	expectRecords(t, r.records.records(1), "1 0'0 [{co2 500} {damper 10} {humidity 40}]")
	g.command("read", "vav").expect(0, "damper 10")

	g.stop()
	g.configure(allowAll + strings.Replace(r.patientLab("co2", "humidity", "damper"), "read.damper = {", "read.damper = { aggregate = 'sum',", 1))
	g.start().stderr.await(`deployed sensor "vav" is left out`)
	r.send("remove_sensor", arguments{"sensor": "lab-co2"}).failed("send pause_sensor, or take it out of")
	r.send("remove_sensor", arguments{"sensor": "vav"}).done()
	r.send("remove_sensor", arguments{"sensor": "vav"}).failed(`no sensor "vav"`)
	g.configure(toml)
	g.command("check").expect(0, "2 sensors")
}

func TestRemotePauseAndResume(t *testing.T) {
	t.Parallel()
	r := newRemote(t)
	g := newGateway(t, allowAll+r.patientLab("co2", "humidity")).start().subscribed()
	r.reading("in/co2", pastSlot(0), 500)
	g.statusUntil("the reading", func(s status) bool { return s.Waiting.InMemory == 1 })
	pause := arguments{"id": "pause", "sensor": "lab-humidity"}
	r.send("pause_sensor", pause).done()
	if rec := r.recordOf(pastSlot(0)); !slices.Equal(rec.Missing, []record.Quantity{"humidity"}) {
		t.Errorf("got %+v, want it without humidity", rec)
	}

	g.stop()
	g.start().subscribed()
	for range 30 { // More than a broker sends without an acknowledgement.
		r.reading("in/humidity", pastSlot(1), 40)
	}
	r.reading("in/co2", pastSlot(1), 600)
	if rec := r.recordOf(pastSlot(1)); len(rec.Values) != 1 {
		t.Errorf("got %+v, want it without humidity", rec)
	}
	g.command("status", "--json").expect(0, `"health": "paused"`, `"ignored_while_paused": 30`)
	r.send("describe", nil).done(`"health":"paused"`)

	r.send("resume_sensor", arguments{"sensor": "lab-humidity"}).done()
	g.kill()
	g.start().subscribed()
	r.send("pause_sensor", pause).done() // A repeat, so it does nothing.
	r.reading("in/co2", pastSlot(2), 700)
	r.reading("in/humidity", pastSlot(2), 42)
	if rec := r.recordOf(pastSlot(2)); len(rec.Values) != 2 {
		t.Errorf("got %+v, want it to have waited for humidity", rec)
	}
}

func TestRemoteInstallModel(t *testing.T) {
	t.Parallel()
	dir, room := t.TempDir(), newClassroom(time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), 15*time.Minute)
	path := filepath.Join(dir, "lab.model")
	roomgate(t, "train", "--out", path, writeFile(t, filepath.Join(dir, "readings.csv"), room.readings),
		"--interval", "15m", "--timetable", writeFile(t, filepath.Join(dir, "timetable.csv"), room.bookings)).expect(0)
	model, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r := newRemote(t)
	g := newGateway(t, allowAll+r.patientLab("co2", "temperature")+"[[room]]\nid = 'hall'\n").start().subscribed()
	expectForest := func(slot int, want bool) {
		t.Helper()
		r.reading("in/co2", pastSlot(slot), 800)
		r.reading("in/temperature", pastSlot(slot), 21)
		if got := r.recordOf(pastSlot(slot)).Occupancy.Model; (got == record.Forest) != want {
			t.Errorf("slot %d is estimated by %s", slot, got)
		}
	}
	r.send("install_model", arguments{"room": "lab", "model": model[:len(model)-1]}).failed("damaged")
	r.send("install_model", arguments{"room": "hall", "model": model}).failed("has no sensor for co2")
	expectForest(0, false)
	r.send("install_model", arguments{"room": "lab", "model": model}).done()
	expectForest(1, true)
	g.kill()
	g.start().subscribed()
	expectForest(2, true)
}

// controller is a Modbus TCP device whose holding registers all exist. It caps
// register 8 at 50, and hangs up instead of confirming a write to 9.
type controller struct {
	address string

	mu        sync.Mutex
	registers map[uint16]uint16
	writes    []string
}

func startController(t *testing.T) *controller {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	c := &controller{address: listener.Addr().String(), registers: map[uint16]uint16{}}
	go func() {
		// Like many devices, it serves one connection at a time.
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			for frame := make([]byte, 12); err == nil; {
				if _, err = io.ReadFull(conn, frame); err == nil {
					err = c.answer(conn, frame)
				}
			}
			conn.Close()
		}
	}()
	return c
}

func (c *controller) answer(conn net.Conn, frame []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	address, argument := binary.BigEndian.Uint16(frame[8:]), binary.BigEndian.Uint16(frame[10:])
	if frame[7] == 3 {
		_, err := conn.Write(binary.BigEndian.AppendUint16([]byte{frame[0], frame[1], 0, 0, 0, 5, frame[6], 3, 2}, c.registers[address]))
		return err
	}
	c.registers[address], c.writes = argument, append(c.writes, fmt.Sprintf("%d=%d", address, argument))
	switch address {
	case 8:
		c.registers[8] = min(argument, 50)
	case 9:
		return io.EOF
	}
	_, err := conn.Write(frame)
	return err
}

func (c *controller) expectWrites(t *testing.T, want ...string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Equal(c.writes, want) {
		t.Errorf("the device got the writes %q, want %q", c.writes, want)
	}
}

// supplySetpoint is an output, and a sensor on the same line that reads it as
// supply_temperature.
func supplySetpoint(line string, register int) string {
	return fmt.Sprintf(`[profile.vav]
		driver = 'modbus'
		%s
		read.supply_temperature = { from = 'holding:%d', type = 'int16', scale = 0.1 }
		[[sensor]]
		id = 'vav'
		room = 'lab'
		profile = 'vav'
		[[output]]
		id = 'supply'
		profile = 'vav'
		to = 'holding:%[2]d'
		type = 'int16'
		scale = 0.1
		min = -5
		max = 30
		`, line, register)
}

func (r *remote) setSupply(value float64) {
	r.t.Helper()
	r.send("set_output", arguments{"output": "supply", "value": value}).done(fmt.Sprintf(`"value":%g`, value))
	r.records.recordsUntil("the new setpoint", func(rec record.Transaction) bool {
		number, ok := rec.Values.Get("supply_temperature")
		return ok && number == value
	})
}

func TestRemoteSetOutput(t *testing.T) {
	t.Parallel()
	r, other, device := newRemote(t), newRemote(t), startController(t)
	uplinks := strings.Replace(quickRoom(r.url), "[[uplink]]\n", uplinkTo(other.url)+"name = 'other'\n[[uplink]]\nname = 'fog'\n", 1)
	toml := allowAll + uplinks + supplySetpoint(fmt.Sprintf("host = %q", device.address), 7)
	g := newGateway(t, toml).start()
	set := func(output string, value float64) answer {
		return r.send("set_output", arguments{"output": output, "value": value})
	}
	set("supply", 30.1).failed("outside the -5 to 30")
	set("supply", 21.55).failed("use 21.5 or 21.6")
	set("fan", 1).failed(`no output "fan"`)
	r.setSupply(-2.5)
	g.command("reload").expect(0)
	r.setSupply(21.7)

	for id, register := range map[string]int{"capped": 8, "curt": 9} {
		toml += fmt.Sprintf("[[output]]\nid = %q\nprofile = 'vav'\nto = 'holding:%d'\nmin = 0\nmax = 100\n", id, register)
	}
	g.configure(toml)
	g.command("reload").expect(0)
	set("capped", 80).failed("holds 50 and not 80")
	set("curt", 3).done()

	once := arguments{"id": "once", "output": "supply", "value": 18}
	r.send("set_output", once).done()
	g.stderr.await("uplink fog: command once (set_output supply = 18) is done")
	g.kill()
	g.start()
	other.send("set_output", once).done(`"value":18`)
	g.stderr.await("uplink other: command once (set_output supply = 18) is a repeat")
	device.expectWrites(t, "7=65511", "7=217", "8=80", "9=3", "7=180")
}
