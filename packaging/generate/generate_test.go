package main

import (
	"os"
	"path/filepath"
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
		{"heading", "## The `[gateway]` table", `.SH The \fB[gateway]\fR table`},
		{"text that looks like a request", ".so /etc/passwd", `\&.so /etc/passwd`},
		{"code can be pasted", "```sh\n  a --b 'c' \\\n```", `  a \-\-b \(aqc\(aq \\`},
		{"no markup in code", "`*.toml` and `*x*`", `\fB*.toml\fR and \fB*x*\fR`},
		{"list", "Two:\n- a\n- b", ".IP \\(bu 2\na\n.IP \\(bu 2\nb\n"},
		{"table", "| Key | Default | Meaning |\n|---|---|---|\n| k | 1 | a \\| `b\\|c` |\n| l | | d |", ".TP\n\\&k\n.br\nDefault: 1\n.br\na | \\fBb|c\\fR\n.TP\n\\&l\n.br\nd\n"},
		{"link to a man page", "[keys](../reference/configuration.md#files)", `keys (\fBroomgate.toml\fR(5))`},
		{"link to another page", "see [../mqtt.md](../mqtt.md)", "see /usr/share/doc/roomgate/mqtt.md\n"},
		{"link within the page", "[`a`](#a) b", "\\fBa\\fR b\n"},
		{"link to the web", "[a](https://b/c)", `a (https:/\:/\:b/\:c)`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			expectAll(t, manPage(servicePage, "# Title\n"+tc.markdown+"\n", "2026-03-02", []topic{configurationPage}), tc.want)
		})
	}
}

func TestEachDriverPageBecomesAManPage(t *testing.T) {
	folder := t.TempDir()
	if err := writeDocs("../../docs", "2026-03-02", folder); err != nil {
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

func TestLinksAreFollowedAcrossFolders(t *testing.T) {
	docs, to := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		"guide/install.md":           "# Install\n\nSee [keys](../reference/configuration.md#files) and [the page](web.md).",
		"reference/configuration.md": "# Keys\n\n| Key | Meaning |\n|---|---|\n| `driver` | See [I2C](../drivers/i2c.md#keys). |\n",
		"drivers/i2c.md":             "# I2C sensors\n",
	} {
		if err := write(docs, name, text); err != nil {
			t.Fatal(err)
		}
	}
	if err := writeDocs(docs, "2026-03-02", to); err != nil {
		t.Fatal(err)
	}
	service, _ := os.ReadFile(filepath.Join(to, "man/man8/roomgate.service.8"))
	expectAll(t, string(service), "ROOMGATE.SERVICE 8 2026-03-02", `keys (\fBroomgate.toml\fR(5))`, "(/usr/share/doc/roomgate/guide/web.md)", `\fBroomgate\-i2c\fR(5)`)
}
