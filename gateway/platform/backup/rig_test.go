package backup

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/tomlfile"
)

// machine has a program's two folders, etc and var, under its root.
type machine struct {
	t    *testing.T
	root string
	Program
	stdin io.Reader
}

// files are contents by path. "-> X" is a link to X, and a path with a final slash a folder.
type files map[string]string

func newMachine(t *testing.T, host string, content files) *machine {
	m := &machine{t: t, root: t.TempDir()}
	m.Program = Program{
		Name: "prog", Version: "1.0", Packaged: Places{m.path("etc/prog.toml"), m.path("var")},
		Schema: &tomlfile.Schema{Sections: []tomlfile.Section{
			{Name: "main", Form: tomlfile.Single}, {Name: "report", Form: tomlfile.Single}, {Name: "link", Form: tomlfile.Listed, NameKey: "name"},
		}},
		Databases: []string{"main.db"}, MaxDatabase: 1000, Patterns: []string{"*.json"}, Quoting: []string{"changes.json"},
		Refers: func(tomlfile.Setting, Places) []Reference { return nil },
		Identity: func(at Places, _ []tomlfile.Setting) *Identity {
			return &Identity{at.Config + ".id", func(string) []string { return []string{host} }}
		},
		Prepare: func(string, string) ([]string, error) { return nil, nil },
		Advice:  func(time.Time) string { return "Start it." },
	}
	m.write(content)
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) write(content files) {
	m.t.Helper()
	for name, text := range content {
		must(m.t, os.MkdirAll(filepath.Dir(m.root+"/"+name), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(m.t, os.Symlink(target, m.path(name)))
		} else if !strings.HasSuffix(name, "/") {
			must(m.t, os.WriteFile(m.path(name), []byte(text), 0o644))
			must(m.t, os.Chmod(m.path(name), 0o644))
		}
	}
}

func (m *machine) read(folder string) files {
	m.t.Helper()
	found, top := files{}, m.path(folder)
	must(m.t, filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		name, _ := filepath.Rel(top, path)
		if target, linkErr := os.Readlink(path); linkErr == nil {
			found[name] = "-> " + target
		} else if entries, dirErr := os.ReadDir(path); dirErr == nil && len(entries) == 0 && name != "." {
			found[name+"/"] = ""
		} else if err == nil && d.Type().IsRegular() {
			found[name] = readText(path, maxText)
		}
		return err
	}))
	return found
}

// inUse leaves out what a restore has set aside.
func (m *machine) inUse() files {
	found := m.read(".")
	maps.DeleteFunc(found, func(name, _ string) bool { return strings.Contains(name, asidePrefix) })
	return found
}

// run checks the exit status and what was said, and returns the standard output.
func (m *machine) run(line string, status int, texts ...string) string {
	m.t.Helper()
	var at Places
	root := &cobra.Command{Use: "prog"}
	root.PersistentFlags().StringVar(&at.Config, "config", m.Packaged.Config, "")
	root.PersistentFlags().StringVar(&at.StateDir, "state-dir", "", "")
	root.AddCommand(m.Commands(func() Places { return at }))
	root.SetIn(m.stdin)
	var stdout, stderr strings.Builder
	got := cli.Run(m.t.Context(), root, strings.Fields(strings.ReplaceAll(line, "~", m.root)), &stdout, &stderr)
	said := strings.ReplaceAll(stderr.String()+stdout.String(), m.root, "~")
	if got != status {
		m.t.Fatalf("%s: exit status %d, want %d:\n%.2000s", line, got, status, said)
	}
	for _, text := range texts {
		if !strings.Contains(said, text) {
			m.t.Errorf("%s: %q is not in:\n%.2000s", line, text, said)
		}
	}
	return stdout.String()
}

// save returns the path of a backup, which is outside the machine.
func (m *machine) save(flags string, texts ...string) string {
	m.t.Helper()
	path := filepath.Join(m.t.TempDir(), "backup.zip")
	m.run("backup "+path+" "+flags, 0, texts...)
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectFiles(t *testing.T, got, want files) {
	t.Helper()
	names := maps.Clone(got)
	maps.Copy(names, want)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		has, isThere := got[name]
		if wanted, isWanted := want[name]; has != wanted || isThere != isWanted {
			t.Errorf("%s: %.200q (%v), want %.200q (%v)", name, has, isThere, wanted, isWanted)
		}
	}
}

func expectMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
		t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
	}
}

func with(base, more files) files {
	both := maps.Clone(base)
	maps.Copy(both, more)
	return both
}

func unzip(t *testing.T, path string) files {
	t.Helper()
	r, err := zip.OpenReader(path)
	must(t, err)
	defer r.Close()
	found := files{}
	for _, e := range r.File {
		content, err := fs.ReadFile(r, e.Name)
		must(t, err)
		found[e.Name] = string(content)
	}
	return found
}

// repack returns a changed copy of a backup.
func repack(t *testing.T, path string, change func(files, *manifest)) string {
	t.Helper()
	content := unzip(t, path)
	var m manifest
	must(t, json.Unmarshal([]byte(content[manifestName]), &m))
	change(content, &m)
	if text, _ := json.Marshal(m); content[manifestName] != "" {
		content[manifestName] = string(text)
	}
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for name, text := range content {
		header := &zip.FileHeader{Name: name}
		if strings.HasPrefix(text, "-> ") {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		e, err := w.CreateHeader(header)
		must(t, err)
		_, err = io.WriteString(e, text)
		must(t, err)
	}
	must(t, w.Close())
	return tempFile(t, packed.Bytes())
}

func tempFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "changed.zip")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

// adding is a change for repack, with the right checksum.
func adding(name, text string) func(files, *manifest) {
	return func(content files, m *manifest) {
		m.Files = slices.DeleteFunc(m.Files, func(f file) bool { return f.Name == name })
		content[name], m.Files = text, append(m.Files, file{Name: name, Size: int64(len(text)), SHA256: checksum([]byte(text))})
	}
}
