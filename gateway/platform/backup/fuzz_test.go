package backup

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"roomgate/gateway/platform/tomlfile"
)

var fuzzProgram = Program{Name: "prog", Schema: &tomlfile.Schema{
	Sections: []tomlfile.Section{{Name: "main", Form: tomlfile.Single}, {Name: "link", Form: tomlfile.Listed, NameKey: "name"}},
	Read:     func(f *tomlfile.File) { f.Table("main").Path("state_dir") },
}}

func isValid(c configuration) bool {
	file, err := tomlfile.Parse(fuzzProgram.Schema, c.sources...)
	if err != nil {
		return false
	}
	fuzzProgram.Schema.Read(file)
	return file.Finish() == nil
}

// FuzzManifest holds that all that a backup may write lies in the folders of a restore.
// It packs a file for each name that the manifest lists, as the fuzzer would not get past the checksums.
func FuzzManifest(f *testing.F) {
	seed, _ := json.Marshal(manifest{
		Format: format, Program: "prog", Version: "1.0", ID: "gw", Config: "config/prog.toml", Folders: []string{"state/models"}, Secrets: []string{"config/password"},
		Files: []file{{Name: "config/prog.toml", SHA256: checksum(nil)}, {Name: "state/models/a", SHA256: checksum(nil)}, {Name: outsideFolder + "/srv/a.ics", SHA256: checksum(nil)}},
	})
	f.Add(seed)
	f.Add(bytes.Replace(seed, []byte("models/a"), []byte("../a"), 1))
	f.Fuzz(func(t *testing.T, text []byte) {
		var listed manifest
		_ = json.Unmarshal(text, &listed) // The backup's reader is the judge.
		var packed bytes.Buffer
		w := zip.NewWriter(&packed)
		for _, entry := range append(listed.Files, file{Name: manifestName}) {
			if to, err := w.CreateHeader(&zip.FileHeader{Name: entry.Name}); err == nil && entry.Name == manifestName {
				_, _ = io.Copy(to, bytes.NewReader(text))
			}
		}
		must(t, w.Close())
		a, err := fuzzProgram.openArchive(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
		if err == nil {
			err = a.verify(t.Context())
		}
		if err != nil {
			if said := err.Error(); !strings.Contains(said, "; ") || strings.ContainsAny(said, "\n\x1b") {
				t.Errorf("%q names no fix, or is not safe to print", said)
			}
			return
		}
		names, at := slices.Concat(a.Folders, a.Secrets), Places{"/etc/prog/prog.toml", "/var/prog"}
		for _, entry := range a.Files {
			names = append(names, entry.Name)
		}
		for _, name := range names {
			folder, _, _ := strings.Cut(name, "/")
			if below, path := map[string]string{stateFolder: "/var/prog/", configFolder: "/etc/prog/", outsideFolder: "/"}[folder], a.pathOf(name, at); below == "" || !strings.HasPrefix(path, below) {
				t.Errorf("%q is restored as %q", name, path)
			}
		}
	})
}

func TestAStateFolderInAnyQuotesIsReplacedWhole(t *testing.T) {
	for name, value := range map[string]string{
		"over lines": "'''\n/var/a'''", "in three quotes": `"""/var/a"""`, "ending in a quote": `"""/var/"a""""`, "with escaped quotes": `"""/var/\"""a"""`,
	} {
		var c configuration
		c.add(fuzzProgram.Schema, tomlfile.Source{Name: "prog.toml", Text: []byte("[main]\nstate_dir = " + value + " # was state_dir = 'b'\n")})
		c.setStateDir("main", Places{StateDir: "/ssd"})
		if got := string(c.sources[0].Text); got != "[main]\nstate_dir = \"/ssd\" # was state_dir = 'b'\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// FuzzConfiguration is about what a backup does with a file that need not be valid:
// it finds the settings, takes out the secrets and moves the state folder.
func FuzzConfiguration(f *testing.F) {
	f.Add([]byte("[main]\r\nstate_dir = '/var/a' # ours\r\n[[link]]\nname = 'fog'\ncert_file = \"a\nurl = 'https://me:pw@host/?token=a'\n"))
	f.Add([]byte("main = { state_dir = \"a\\tb\" }\n# token: a\nlink = [{password = '''\na'''}]\n"))
	f.Add([]byte("[mian\n\"state_dir\" = “/var/a”\n"))
	f.Add([]byte("[main]\nstate_dir = '/var/a'\n"))
	f.Add([]byte("\xff\xfe#\x00"))
	f.Add([]byte(`main = { state_dir = """/var/"a"""" }`))
	f.Fuzz(func(t *testing.T, content []byte) {
		if without := hideInTOML(append(bytes.Clone(content), "\npassword = hunter2-of-the-test\n"...)); bytes.Contains(without, []byte("\npassword = hunter2-of-the-test\n")) {
			t.Errorf("the password is still in %q", without)
		}
		quoted, _ := json.Marshal(string(content))
		if without := hideInJSON(quoted); !json.Valid(without) {
			t.Errorf("%s has become %s", quoted, without)
		}
		at := Places{"/etc/prog.toml", "/var/$1 new"}
		var before, after configuration
		before.add(fuzzProgram.Schema, tomlfile.Source{Name: at.Config, Text: content})
		wasValid := isValid(before)
		before.setStateDir("main", at)
		for _, source := range before.sources {
			after.add(fuzzProgram.Schema, source)
		}
		if dir, _ := after.stateDir("/etc"); wasValid && (dir != at.StateDir || !isValid(after)) {
			t.Errorf("the state is in %q by %q", dir, after.sources)
		}
	})
}
