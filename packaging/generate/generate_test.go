package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func expectAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func TestMarkdownBecomesRoff(t *testing.T) {
	for _, tc := range []struct{ name, markdown, want string }{
		{"heading", "## The `[gateway]` table", `.SH THE \fB[gateway]\fR TABLE`},
		{"wrapped paragraph", "one\ntwo", ".PP\n\\&one two\n"},
		{"text that looks like a request", ".so /etc/passwd", `\&.so /etc/passwd`},
		{"code can be pasted", "```sh\n  a --b 'c' \\\n```", `\&  a \-\-b \(aqc\(aq \e`},
		{"no markup in code", "`*.toml` and `*x*`", `\fB*.toml\fR and \fB*x*\fR`},
		{"units", "21 °C", `21 \[u00B0]C`},
		{"list", "- a\n  b\n2. c", ".IP \\(bu 3\n\\&a b\n.IP 2. 3\n\\&c\n"},
		{"table", "| Key | Default | Meaning |\n|---|---|---|\n| k | 1 | a \\| b |", ".TP\n\\&k\n\\&a | b\n.br\n\\&Default: 1\n"},
		{"link to a man page", "[keys](configuration.md#files)", `keys (\fBroomgate.toml\fR(5))`},
		{"link to another page", "see [mqtt.md](mqtt.md)", "see /usr/share/doc/roomgate/mqtt.md\n"},
		{"link within the page", "[`a`](#a).", "\\&\\fBa\\fR.\n"},
		{"fence left open", "```\nx", "\\&x\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			expectAll(t, pageOfMarkdown(servicePage, "# Title\n"+tc.markdown, []topic{configurationPage}).String(), tc.want)
		})
	}
}

func TestEachDriverPageBecomesAManPage(t *testing.T) {
	folder := t.TempDir()
	if err := writeDocs("../../docs", share(folder)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"roomgate.toml.5": "silent_after", "roomgate-i2c.5": "mux_channel", "roomgate-modbus.5": "stop_bits"} {
		text, err := os.ReadFile(filepath.Join(folder, "man/man5", name))
		if err != nil {
			t.Fatal(err)
		}
		expectAll(t, string(text), want)
	}
}

func exampleHelp(t *testing.T) help {
	t.Helper()
	top, err := parseHelp("tool", "tool does\nthings.\n\nUsage:\n  tool COMMAND\n\nCommands:\n  replay   Replay files\n")
	if err != nil {
		t.Fatal(err)
	}
	replay, err := parseHelp("tool replay", "Replay files.\n\nUsage:\n  tool replay [flags] FILE...\n\nFlags:\n"+
		"  --json         in JSON,\n                 for programs\n  --model FILE   a model\n  --room ID      a room\n")
	if err != nil {
		t.Fatal(err)
	}
	top.commands = []help{replay}
	return top
}

func TestHelpBecomesRoff(t *testing.T) {
	top := exampleHelp(t)
	expectAll(t, pageOfHelp(top, "tool").String(), "tool \\- does things\n", `See \fBtool\-replay\fR(1)`)
	expectAll(t, pageOfHelp(top.commands[0], "tool").String(), "tool\\-replay \\- replay files\n", `\fB\-\-model\fR \fIFILE\fR`, "in JSON, for programs")
	if _, err := parseHelp("tool", "Only a summary.\n"); err == nil {
		t.Error("help without a usage was taken")
	}
}

func TestCompletion(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	folder := share(t.TempDir())
	if err := folder.write("lab trends.csv", ""); err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		"re":                "replay",
		"replay --":         "--json\n--model\n--room\n--help",
		"replay l":          "lab trends.csv",
		"replay --model ":   "lab trends.csv",
		"replay --model =":  "lab trends.csv",
		"replay --room ":    "",
		"replay --room = l": "",
	} {
		script := completion(exampleHelp(t)) + `COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _tool; printf '%s\n' "${COMPREPLY[@]}"`
		cmd := exec.Command("bash", slices.Concat([]string{"-c", script, "tool"}, strings.Split(typed, " "))...)
		cmd.Dir = string(folder)
		if got, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%q completes to %q (%v), want %q", typed, got, err, want)
		}
	}
}

func TestLicencesAreThoseOfLinkedFolders(t *testing.T) {
	root := share(t.TempDir())
	for _, name := range []string{"linked/LICENSE.txt", "linked/license.go", "linked/deep/x.go", "unlinked/LICENSE"} {
		if err := root.write(name, ""); err != nil {
			t.Fatal(err)
		}
	}
	c := component{string(root), []string{filepath.Join(string(root), "linked/deep")}}
	if files, err := c.licenceFiles(); err == nil {
		t.Errorf("a module without a licence of its own passed with %v", files)
	}
	if err := root.write("COPYING", ""); err != nil {
		t.Fatal(err)
	}
	if files, err := c.licenceFiles(); err != nil || !slices.Equal(files, []string{"COPYING", "linked/LICENSE.txt"}) {
		t.Errorf("got %v, %v", files, err)
	}
}
