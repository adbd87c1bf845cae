//go:build system

package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

// TestSystemService follows one installation from install to purge, under the
// systemd of each Debian release.
func TestSystemService(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("booting systemd in a container needs root")
	}
	t.Parallel()
	share := t.TempDir()
	for _, version := range []string{"1.0", "1.1"} {
		copyDeb(t, "roomgate", version, filepath.Join(share, version))
	}
	shell(t, "", `cp testdata/systemd/* ../README.md "$1" && chmod -R a+rX "$1"`, share)

	suites := map[string]string{"bookworm": "252"}
	if *full {
		suites["bullseye"], suites["trixie"] = "247", "257"
	}
	for suite, systemd := range suites {
		t.Run(systemd, func(t *testing.T) {
			t.Parallel()
			m := boot(t, suite, share)
			m.run("systemctl --version", "systemd "+systemd)
			for _, step := range []func(){
				m.install, m.followTheManual, m.logInWithACredential, m.findEntriesByField, m.refuseAReload,
				m.useTheBuses, m.speakBACnet, m.recoverFromHangAndCrashes, m.stayDownOnABadStart, m.upgradeWithABacklog, m.replaceTheCard, m.removeAndPurge,
			} {
				step()
				if t.Failed() {
					return
				}
			}
		})
	}
}

// machine is a booted container, with mosquitto on its loopback.
type machine struct {
	t *testing.T
	// pid is its systemd's, as the host knows it.
	pid string
	// enter are the arguments of nsenter that run a script in it.
	enter []string
	// published is what a subscriber with a lasting session has received.
	published *output
}

func boot(t *testing.T, suite, share string) *machine {
	root := shell(t, "", `testdata/systemd/root.sh "$1"`, suite)
	cmd := exec.Command("testdata/systemd/boot.sh", root, t.TempDir(), share)
	console := newOutput(t)
	cmd.Stdout, cmd.Stderr = console, console
	power, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		power.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("boot.sh: %v\n%s", err, console)
		}
	})
	_, pid, _ := strings.Cut(console.await("init="), "init=")
	m := &machine{t: t, pid: pid, enter: []string{
		"--target", pid, "--all", "--root", "--wd", "env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8", "sh", "-euc",
	}}
	m.await("systemctl is-active multi-user.target mosquitto | grep -c ^active | grep 2")
	t.Cleanup(func() {
		if t.Failed() {
			journal, _ := exec.Command("nsenter", append(m.enter, "journalctl -u roomgate -u probe | grep -v ']: [[:space:]]' | tail -n 80")...).CombinedOutput()
			t.Logf("the journal ends:\n%s", journal)
		}
	})
	return m
}

func (m *machine) try(script string) result {
	m.t.Helper()
	return finish(m.t, "", "nsenter", append(m.enter, script)...)
}

// run returns the output of a script, which must succeed and say the texts.
func (m *machine) run(script string, texts ...string) string {
	m.t.Helper()
	return strings.TrimSpace(m.try(script).expect(0, texts...).stdout)
}

// await repeats a script until it succeeds.
func (m *machine) await(script string) {
	m.t.Helper()
	for deadline, tick := time.Now().Add(patience), time.Tick(200*time.Millisecond); ; <-tick {
		r := m.try(script)
		if r.status == 0 {
			return
		}
		if time.Now().After(deadline) {
			m.t.Fatalf("still waiting for: %s\n%s%s", script, r.stdout, r.stderr)
		}
	}
}

func (m *machine) write(path, text string) {
	m.t.Helper()
	finish(m.t, text, "nsenter", append(m.enter, `mkdir -p "${0%/*}"; cat >"$0"`, path)...).expect(0)
}

func (m *machine) property(name string) string {
	m.t.Helper()
	return m.run("systemctl show roomgate --value -p " + name)
}

func (m *machine) expectProperty(name, want string) {
	m.t.Helper()
	if got := m.property(name); got != want {
		m.t.Errorf("%s is %q, want %q", name, got, want)
	}
}

// editUnit does what `systemctl edit` would.
func (m *machine) editUnit(name, lines string) {
	m.t.Helper()
	m.write("/etc/systemd/system/roomgate.service.d/"+name+".conf", "[Service]\n"+lines+"\n")
	m.run("systemctl daemon-reload")
}

func (m *machine) status() status {
	m.t.Helper()
	return parseJSON[status](m.try("roomgate status --json"))
}

func (m *machine) install() {
	m.run("! getent group i2c && ! getent group gpio")
	m.run("apt install /share/1.0/roomgate_*.deb")
	m.expectProperty("ActiveState", "active")
	m.expectProperty("UnitFileState", "enabled")
	m.run("roomgate check")
	m.run("stat -c '%a %U' /var/lib/roomgate", "700 _roomgate")
	m.await("journalctl -u roomgate | grep -F '[[room]]'")

	if said := m.run("systemd-analyze verify --man=no roomgate.service 2>&1 | grep roomgate || true"); said != "" {
		m.t.Errorf("systemd-analyze verify says: %s", said)
	}
	m.run("! udevadm verify --help >/dev/null 2>&1 || udevadm verify /usr/lib/udev/rules.d/60-roomgate.rules")
	verdict := m.run("systemd-analyze security roomgate | tail -n 1")
	m.t.Log(verdict)
	if score, err := strconv.ParseFloat(regexp.MustCompile(`\d+\.\d`).FindString(verdict), 64); err != nil || score > 3 {
		m.t.Errorf("want an exposure of at most 3.0: %s", verdict)
	}
}

// followTheManual runs the commands with which the README gets a first transaction.
func (m *machine) followTheManual() {
	pid := m.property("MainPID")
	commands := m.run(`sed -n '/^sudo tee/,/^mosquitto_sub/ { s/^sudo //; p }' /share/README.md`)
	lines := strings.Split(m.run(commands), "\n")
	if rec := parseRecord(m.t, lines[len(lines)-1]); rec.Room != "demo" || rec.Occupancy == nil {
		m.t.Errorf("the first transaction is %+v", rec)
	}
	m.expectProperty("MainPID", pid)
	m.await("systemctl status roomgate | grep 'Status: .*1 room'")
}

const (
	servicePassword = "staple-battery-7"
	firstTOML       = "/etc/roomgate/conf.d/first.toml"

	loginPort, closedPort = 1884, 1885
)

// logInWithACredential adds a listener with a login, which later steps use. It
// is named in /etc/hosts, to show that the unit leaves names working.
func (m *machine) logInWithACredential() {
	m.write("/etc/mosquitto/conf.d/login.conf", "max_queued_messages 0\n"+
		"listener 1883 127.0.0.1\nallow_anonymous true\nlistener 1884 127.0.0.1\npassword_file /etc/mosquitto/passwords\n")
	m.run(`sed -i '1i per_listener_settings true' /etc/mosquitto/mosquitto.conf
		mosquitto_passwd -b -c /etc/mosquitto/passwords gw ` + servicePassword + `
		chown mosquitto /etc/mosquitto/passwords
		systemctl restart mosquitto
		echo '127.0.0.1 fog-a' >>/etc/hosts
		umask 077; echo ` + servicePassword + ` >/etc/roomgate/fog-password`)
	m.try("mosquitto_pub -p 1884 -t anonymous -n").expect(5, "not authorised")
	m.published = start(m.t, "nsenter", "--target", m.pid, "--net",
		"mosquitto_sub", "-h", "127.0.0.1", "-c", "-i", "test", "-q", "1", "-t", "roomgate/+/tx/#").stdout

	m.configure(loginPort)
	m.editUnit("secret", "LoadCredential=fog-password:/etc/roomgate/fog-password")
	m.run("roomgate check --connect && systemctl restart roomgate")
	m.published.records(5)
}

// configure gives room "lab" a fast pace, and an uplink to this port.
func (m *machine) configure(port int) {
	m.t.Helper()
	m.write(firstTOML, uplinkTo(fmt.Sprint("tcp://fog-a:", port))+"username = 'gw'\npassword_file = 'fog-password'\n"+
		"[[room]]\nid = 'lab'\nvolume = 150\ninterval = '250ms'\n[[sensor]]\nid = 'lab-sim'\nroom = 'lab'\ndriver = 'sim'\n")
}

// findEntriesByField reloads with a sensor and an ingest that are not there.
func (m *machine) findEntriesByField() {
	m.write("/etc/roomgate/conf.d/serial.toml", "[[ingest]]\nname = 'absent'\nbroker = 'tcp://127.0.0.1:1'\n"+
		"[[room]]\nid = 'cp-103'\nvolume = 240\ninterval = '500ms'\n"+
		"[[sensor]]\nid = 'cp-103-co2'\nroom = 'cp-103'\ndriver = 'lines'\nport = '/dev/ttyUSB9'\nread.co2 = {}\n")
	m.run("systemctl reload roomgate")
	m.await("journalctl -u roomgate -p warning SENSOR=cp-103-co2 | grep /dev/ttyUSB9")
	m.await("journalctl -u roomgate ROOM=cp-103 | grep /dev/ttyUSB9")
	m.await("journalctl -u roomgate INGEST=absent | grep 127.0.0.1:1")
	m.await("journalctl -u roomgate UPLINK=default | grep fog-a")
	m.run("! journalctl -u roomgate ROOM=lab | grep /dev/ttyUSB9")
	m.run("journalctl -u roomgate | grep 'runs as'; ! journalctl -u roomgate -p warning | grep 'runs as'")
}

func (m *machine) refuseAReload() {
	pid := m.property("MainPID")
	m.write("/etc/roomgate/conf.d/typo.toml", "[[room]]\nid = 'attic'\nvolumen = 9\n")
	m.try("systemctl reload roomgate").expect(1)
	m.await("journalctl -u roomgate -p warning | grep 'typo.toml:3.*volumen'")
	m.expectProperty("ActiveState", "active")
	m.expectProperty("MainPID", pid)
	m.published.records(len(m.published.all()) + 5)
	m.run("rm /etc/roomgate/conf.d/typo.toml && systemctl reload roomgate")
}

func (m *machine) useTheBuses() {
	// The missing adapter is plugged in while the service runs.
	m.run(`systemd-run socat PTY,link=/dev/ttyUSB9,rawer,group=dialout,mode=660 'SYSTEM:while sleep 0.2; do echo co2=742; done'`)
	m.published.await(`"co2":742}`)

	// A container has no buses. These nodes are /dev/null by another owner.
	m.run(`for group in dialout gpio i2c disk; do mknod -m 660 /dev/probe-$group c 1 3; chgrp $group /dev/probe-$group; done
		mkdir -m 777 /var/open-to-all
		install -m 644 /dev/null /var/lib/roomgate/models/probe.model
		cp /usr/lib/systemd/system/roomgate.service /run/systemd/system/probe.service`)
	m.write("/run/systemd/system/probe.service.d/probe.conf", fmt.Sprintf("[Service]\nType=oneshot\nRestart=no\n"+
		"StandardOutput=file:/run/probed\nExecStart=\nExecStart=/usr/bin/perl /share/probe.pl %d\n", syscall.SYS_ADJTIMEX))
	m.run("systemctl start probe && cat /run/probed",
		"probe-dialout: ok", "probe-gpio: ok", "probe-i2c: ok", "probe-disk: Permission denied", "adjtimex: ok", "probe.model: ok",
		"write /var/lib/roomgate: ok", "open-to-all: Read-only file system", "fog-password: Permission denied")
	// Nor is there a list of devices, which some settings imply.
	m.expectProperty("DevicePolicy", "auto")
	m.expectProperty("DeviceAllow", "")
}

// speakBACnet plugs in a network while the service runs. Its only other host is the test's.
func (m *machine) speakBACnet() {
	controls := (&host{t: m.t, pid: m.pid}).neighbour("eth1", "10.77.1")
	peer := controls.startPeer("47808", "1001")
	m.write("/etc/roomgate/conf.d/bacnet.toml", "[bacnet]\ndevice = 260001\ninterface = 'eth1'\n"+peerRoom("hall", "device = 1001"))
	m.run("systemctl reload roomgate")
	peer.stdout.await("heard device 260001")
	m.published.await(`"co2":1742,`)
	expectLine(m.t, controls.run(controls.peer("client", "47810", "260001")...).expect(0).stdout, "OBJECT_NAME=hall.co2 PRESENT_VALUE=1742")
	m.run("rm /etc/roomgate/conf.d/bacnet.toml && systemctl reload roomgate")
	peer.kill()
}

func (m *machine) recoverFromHangAndCrashes() {
	m.expectProperty("NRestarts", "0")
	m.editUnit("hurry", "RestartSec=100ms\nWatchdogSec=10s")
	// The daemon feeds the watchdog, even with no broker in reach.
	m.configure(closedPort)
	m.run("systemctl restart roomgate")
	fed := m.property("WatchdogTimestampMonotonic")
	m.await("[ $(systemctl show roomgate --value -p WatchdogTimestampMonotonic) -gt $((" + fed + " + 10000000)) ]")
	m.expectProperty("NRestarts", "0")
	m.configure(loginPort)

	// Go answers SIGQUIT as it does a panic. Seven starts are over systemd's default limit.
	for _, signal := range []string{"STOP", "QUIT", "KILL", "KILL", "KILL", "KILL", "KILL"} {
		pid := m.property("MainPID")
		m.run("kill -" + signal + " " + pid)
		m.await("[ $(systemctl show roomgate --value -p MainPID) != " + pid + " ] && systemctl is-active roomgate")
	}
	m.await(`journalctl -u roomgate | grep "Failed with result 'watchdog'"`)
	m.editUnit("hurry", "RestartSec=100ms")
}

func (m *machine) stayDownOnABadStart() {
	for status, change := range map[string]string{
		"2":   "echo nonsense >/etc/roomgate/conf.d/typo.toml",
		"243": "mv /etc/roomgate/fog-password /root",
	} {
		m.run(change)
		m.try("systemctl restart roomgate").expect(1)
		m.expectProperty("ExecMainStatus", status)
		m.expectProperty("SubState", "failed") // A unit that will try again is in "auto-restart".
		m.run("rm -f /etc/roomgate/conf.d/typo.toml; mv /root/fog-password /etc/roomgate || true; systemctl restart roomgate")
	}
	m.await("journalctl -u roomgate -p warning | grep typo.toml:1")
}

func (m *machine) upgradeWithABacklog() {
	const edit = "# An edit of my own."
	m.configure(closedPort)
	m.run("echo '" + edit + "' >>/etc/roomgate/roomgate.toml && systemctl reload roomgate")
	m.await(`roomgate status --json | grep -E '"backlog": [0-9]{2}'`)
	pid, backlog := m.property("MainPID"), m.status().Backlog

	m.run("apt install /share/1.1/roomgate_*.deb")
	m.run("roomgate status --json", `"version": "1.1"`)
	m.run("cat /etc/roomgate/roomgate.toml", edit)
	if now := m.status().Backlog; now < backlog || m.property("MainPID") == pid {
		m.t.Errorf("the backlog went from %d to %d, and the process from %s to %s", backlog, now, pid, m.property("MainPID"))
	}

	upgraded := parseJSON[struct{ Epoch record.Epoch }](m.try("roomgate status --json")).Epoch
	m.configure(loginPort)
	m.run("systemctl reload roomgate")
	// Every reload, kill and restart so far would show as a gap.
	var last uint64
	m.published.recordsUntil("a record of the new version", func(rec record.Transaction) bool {
		if last > 0 && rec.Seq > last+1 {
			m.t.Errorf("record %d follows %d", rec.Seq, last)
		}
		last = max(last, rec.Seq)
		return rec.Epoch == upgraded
	})
	if said := m.run("journalctl -o verbose --all; systemctl show roomgate; roomgate status --json"); strings.Contains(said, servicePassword) {
		m.t.Error("the password is in the journal or a status")
	}
}

// replaceTheCard restores onto a fresh install with another user id,
// and with the state on a disk of its own.
func (m *machine) replaceTheCard() {
	id := parseJSON[struct{ Gateway string }](m.try("roomgate status --json")).Gateway
	m.run("roomgate backup --secrets /root/gw.zip && stat -c %a /root/gw.zip", "600")
	m.run(`dpkg --purge roomgate; usermod --uid 4711 _roomgate
		mkdir /var/lib/roomgate; mount -t tmpfs disk /var/lib/roomgate; dpkg -i /share/1.1/roomgate_*.deb`)
	m.try("roomgate restore /root/gw.zip").expect(1, "systemctl stop roomgate")
	m.run("systemctl stop roomgate; umask 077; roomgate restore /root/gw.zip && roomgate check && systemctl start roomgate")
	epoch := parseJSON[struct{ Epoch string }](m.try("roomgate status --json")).Epoch
	m.published.await(fmt.Sprintf(`"gateway":%q,"epoch":%q`, id, epoch))
	m.run("roomgate backup /root/gw.zip; systemctl stop roomgate", "/etc/roomgate/fog-password")
	m.run("cp -a /var/lib/roomgate /root/state; umount /var/lib/roomgate; cp -aT /root/state /var/lib/roomgate; systemctl start roomgate")
}

func (m *machine) removeAndPurge() {
	m.run("systemctl stop roomgate")
	m.expectProperty("Result", "success")
	m.await("journalctl -u roomgate -n 5 _COMM=roomgate | grep stopped")

	const edit = "# It outlasts the package."
	m.run("echo '" + edit + "' >>/etc/roomgate/roomgate.toml && systemctl start roomgate && apt remove -y roomgate")
	m.expectProperty("ActiveState", "inactive")
	m.run("test ! -e /usr/bin/roomgate && ls /var/lib/roomgate/*.db /etc/roomgate/roomgate.toml " + firstTOML)

	// A later install carries on, and respects a service that was disabled.
	m.run("apt install /share/1.1/roomgate_*.deb")
	m.expectProperty("ActiveState", "active")
	m.run("cat /etc/roomgate/roomgate.toml", edit)
	m.run("systemctl disable --now roomgate && dpkg -i /share/1.1/roomgate_*.deb")
	m.expectProperty("ActiveState", "inactive")
	m.expectProperty("UnitFileState", "disabled")

	m.run("systemctl enable --now roomgate && apt purge -y roomgate")
	if left := m.run("find /etc /usr /var/lib -name '*roomgate*'"); left != "" {
		m.t.Errorf("purge left:\n%s", left)
	}
}
