package test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	t.Parallel()
	overview := roomgate(t, "--help").expect(0, "Example:")
	commands := regexp.MustCompile(`(?m)^  (\w+)   `).FindAllStringSubmatch(overview.stdout, -1)
	if len(commands) < 5 {
		t.Fatalf("found only %q in:\n%s", commands, overview.stdout)
	}
	for _, command := range commands {
		help := roomgate(t, command[1], "--help").expect(0, "--config FILE")
		if _, example, _ := strings.Cut(help.stdout, "Example:\n"); !strings.Contains(example, "roomgate "+command[1]) {
			t.Errorf("no example in:\n%s", help.stdout)
		}
	}
}

func TestWrongUsage(t *testing.T) {
	t.Parallel()
	roomgate(t).expect(2, "Commands:")
	roomgate(t, "rnu").expect(2, `no command "rnu"`)
	roomgate(t, "check", "--conect").expect(2, "--conect", "roomgate check --help")
	roomgate(t, "check", "roomgate.toml").expect(2, `unexpected argument "roomgate.toml"`)
	roomgate(t, "replay").expect(2, "FILE is missing")
	roomgate(t, "replay", "a.csv", "--interval", "5").expect(2, "--interval", `"5m"`)
	roomgate(t, "replay", "a.csv", "--buffer", "0").expect(2, "--buffer", "1 or more")
	roomgate(t, "--config", filepath.Join(t.TempDir(), "none.toml"), "run").expect(2, "none.toml")
	roomgate(t, "--version").expect(0, "roomgate dev")
}

func TestCheckReportsEveryMistake(t *testing.T) {
	t.Parallel()
	windows := "\ufeff" + strings.ReplaceAll(`[[room]]
id = "lab"
volume = "240 m3"

[[sensor]]
id = "air"
room = "lab"
driver = "scd4x"
address = 0x62
`, "\n", "\r\n")
	path := writeFile(t, filepath.Join(t.TempDir(), "roomgate.toml"), windows)
	roomgate(t, "check", "--config", path).expect(0, "valid", "1 room, 1 sensor", "warning: ")

	const misspelt = "addrses"
	writeFile(t, path, strings.NewReplacer("address", misspelt, "240 m3", "big").Replace(windows))
	for _, command := range []string{"check", "run"} {
		roomgate(t, command, "--config", path).expect(2, path+`:3: room "lab": volume`, path+`:9: sensor "air": `+misspelt, `"address"`)
	}
	roomgate(t, "check", "--json", "--config", path).expect(2, `"ok": false`, `"line": 9`)
}

func TestCheckConnect(t *testing.T) {
	t.Parallel()
	fog := startFog(t)
	g := newGateway(t, uplinkTo(fog.url)+wirelessRoom(fog.url, "co2"))
	g.command("check", "--connect").expect(0, "uplink default at "+fog.url+": ok", "topic read in/co2", "roomgate/gw/#")
	fog.stop()
	g.command("check", "--connect").expect(1, "FAILED")
	g.command("check").expect(0)
}

func TestGatewayLinksNothingOfTheFog(t *testing.T) {
	t.Parallel()
	packages, err := exec.Command("go", "list", "-deps", "../cmd/roomgate").Output()
	if text := string(packages); err != nil || !strings.Contains(text, "bbolt") || strings.Contains(text, "nats") {
		t.Errorf("%v in:\n%s", err, packages)
	}
}
