//go:build system

package test

import (
	"os"
	"runtime"
	"testing"
)

// TestSystemFogService follows the package from install to purge under a real systemd.
func TestSystemFogService(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("booting systemd in a container needs root")
	}
	t.Parallel()
	share := t.TempDir()
	makeDeb(t, "..", share, "DEB_VERSION=1.0", "DEB_PACKAGES=roomgate-fog", "DEB_ARCHITECTURES="+runtime.GOARCH)
	shell(t, "", `cp testdata/systemd/* "$1" && chmod -R a+rX "$1"`, share)
	m := boot(t, "bookworm", share)
	m.run("systemctl stop mosquitto; apt install /share/roomgate-fog_*.deb; systemctl is-active roomgate-fog; roomgate-fog check")
	m.run("systemd-analyze security roomgate-fog | tail -n 1", " OK")

	m.write("/etc/roomgate-fog/conf.d/gw.toml", "[[gateway]]\nid = 'gw'\npassword_file = 'gw.password'\n")
	m.run(`cd /etc/roomgate-fog; install -m 640 -g _roomgate-fog /dev/null gw.password; echo hunter2 >gw.password; systemctl restart roomgate-fog`)
	topic, payload := recordJSON("e", 1, "cp/1/lab", 0, 0, `"values":{"co2":742}`)
	m.run("! mosquitto_pub -h 127.0.0.1 -t " + topic + " -m anonymous")
	m.run("mosquitto_pub -h 127.0.0.1 -u gw -P hunter2 -q 1 -t " + topic + " -m '" + payload + "'")
	m.await("grep 742 /var/lib/roomgate-fog/records.jsonl")
	m.await("roomgate-fog status | grep ' lab '")
	m.run("head -c 100000 /dev/zero >/root/model; ! roomgate-fog send gw install_model lab /root/model --timeout 2s", "no reply from gw")

	// Without any sink, records must not be left to the journal.
	m.run("sed -i '/^\\[lines\\]/,/^file/d' /etc/roomgate-fog/roomgate-fog.toml; systemctl restart roomgate-fog")
	topic, payload = recordJSON("e", 2, "cp/1/lab", 0, 1, `"values":{"co2":743}`)
	m.run("mosquitto_pub -h 127.0.0.1 -u gw -P hunter2 -q 1 -t " + topic + " -m '" + payload + "'")
	m.await(`grep '"co2":743' /var/lib/roomgate-fog/records.jsonl`)

	m.write("/etc/roomgate-fog/conf.d/typo.toml", "[collector]\nshart = '1/1'\n")
	m.run("! systemctl restart roomgate-fog")
	m.await("journalctl -u roomgate-fog -p warning | grep 'typo.toml:2'")
	m.run("systemctl show roomgate-fog -p ActiveState", "=failed")
	m.run("apt remove -y roomgate-fog; test -s /var/lib/roomgate-fog/records.jsonl")
	m.run("dpkg --purge roomgate-fog; test ! -e /var/lib/roomgate-fog; test ! -e /etc/roomgate-fog")
}
