//go:build system

package test

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// shell runs a script that must succeed, and returns its output. Builds may
// take longer than patience, so only the test's own deadline ends it.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-euc", script, "sh"}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// makeDeb builds a checkout's packages into a folder, and returns their paths.
func makeDeb(t *testing.T, checkout, folder string, settings ...string) []string {
	t.Helper()
	return strings.Split(shell(t, checkout, `env DPKG_DEB_COMPRESSOR_LEVEL=0 "$@" make -s deb`, append(settings, "DEB_OUTPUT="+folder)...), "\n")
}

// building has a mutex for each package that tests share.
var building sync.Map

// copyDeb puts a package of today's code for this machine into a folder. It is built once for all tests.
func copyDeb(t *testing.T, name, version, folder string) {
	t.Helper()
	built := filepath.Join(binDir, "debs", name, version)
	mutex, _ := building.LoadOrStore(built, new(sync.Mutex))
	mutex.(*sync.Mutex).Lock()
	defer mutex.(*sync.Mutex).Unlock()
	if debs, _ := filepath.Glob(built + "/*.deb"); len(debs) == 0 {
		makeDeb(t, "..", built, "DEB_VERSION="+version, "DEB_PACKAGES="+name, "DEB_ARCHITECTURES="+runtime.GOARCH)
	}
	shell(t, "", `mkdir -p "$2" && cp "$1"/*.deb "$2"`, built, folder)
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestSystemPackages(t *testing.T) {
	t.Parallel()
	architectures, want := "amd64 armhf", []string{"roomgate amd64", "roomgate armhf", "roomgate-fog amd64"}
	if *full {
		architectures, want = "", []string{"roomgate amd64", "roomgate arm64", "roomgate armhf", "roomgate-fog amd64", "roomgate-fog arm64"}
	}
	debs := makeDeb(t, "..", t.TempDir(), "DEB_ARCHITECTURES="+architectures)
	var built []string
	for _, deb := range debs {
		parts := strings.Split(strings.TrimSuffix(filepath.Base(deb), ".deb"), "_")
		name, version, arch := parts[0], parts[1], parts[2]
		built = append(built, name+" "+arch)
		t.Run(name+"_"+arch, func(t *testing.T) {
			root := t.TempDir()
			shell(t, root, `dpkg-deb -x "$1" .`, deb)
			program := filepath.Join(root, "usr/bin", name)
			expectStaticFor(t, program, arch)
			if size := len(contentOf(t, program)); arch == "armhf" && size >= 15_000_000 {
				t.Errorf("the program has %d bytes, and must stay under 15 MB", size)
			}
			expectLicences(t, program, shell(t, root, `zcat "usr/share/doc/$1/third-party.gz"`, name))
			finish(t, "", emulators[arch][0], append(slices.Clone(emulators[arch][1:]), program, "version")...).expect(0, version)
			expectManual(t, root, name)
			expectCompletion(t, root, name)
			expectWorkingLinks(t, root, name)
			if name == "roomgate-fog" {
				shell(t, root, "test -s usr/share/roomgate-fog/grafana-dashboard.json")
			}
			if name == "roomgate" && !bytes.Equal(contentOf(t, filepath.Join(root, installedBrokerSetup)), contentOf(t, brokerSetup)) {
				t.Errorf("%s is not %s", installedBrokerSetup, brokerSetup)
			}
		})
	}
	if !slices.Equal(built, want) {
		t.Errorf("built %q, want %q", built, want)
	}
	shell(t, "", `lintian --fail-on error,warning "$@"`, debs...)
}

func expectStaticFor(t *testing.T, program, arch string) {
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if want := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64, "armhf": elf.EM_ARM}[arch]; file.Machine != want {
		t.Errorf("the program is for %v, want %v", file.Machine, want)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		t.Error("the program is not static")
	}
}

// expectLicences goes by what the program itself says that it holds.
func expectLicences(t *testing.T, program, licences string) {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	linked := []string{"Go " + info.GoVersion}
	for _, module := range info.Deps {
		linked = append(linked, module.Path+" "+module.Version)
	}
	for _, name := range linked {
		if !strings.Contains(licences, "==== "+name+": ") {
			t.Errorf("the licence of %s is missing", name)
		}
	}
}

// expectManual wants each command and flag in a man page and in the completion.
func expectManual(t *testing.T, root, name string) {
	completion := string(contentOf(t, filepath.Join(root, "usr/share/bash-completion/completions", name)))
	calls := [][]string{nil}
	for _, group := range strings.Split(finish(t, "", name, "--help").stdout, "Commands:\n")[1:] {
		commands, _, _ := strings.Cut(group, "\n\n")
		for line := range strings.Lines(commands) {
			calls = append(calls, strings.Fields(line)[:1])
		}
	}
	for _, call := range calls {
		title := strings.Join(append([]string{name}, call...), "-")
		page := shell(t, root, `zcat "usr/share/man/man1/$1.1.gz" | sed 's/\\-/-/g'`, title)
		help := finish(t, "", name, append(call, "--help")...).expect(0).stdout
		for _, match := range regexp.MustCompile(`(?m)^  (--[\w-]+)`).FindAllStringSubmatch(help, -1) {
			if flag := match[1]; !strings.Contains(page, flag) || !strings.Contains(completion, flag) {
				t.Errorf("%s: %s is missing from the man page or the completion", title, flag)
			}
		}
	}
}

// expectCompletion types at bash. Of the package bash-completion, the script
// needs only the function that splits the line.
func expectCompletion(t *testing.T, root, name string) {
	const script = `_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${words[-1]} prev=${words[-2]}; }
		source "usr/share/bash-completion/completions/$0"
		COMP_WORDS=("$0" "$@") COMP_CWORD=$#
		"__start_$0"; printf '%s\n' "${COMPREPLY[@]}" | sort -u # as readline does`
	for typed, want := range map[string]string{"st": "status", "status --js": "--json", "check --conf": "--config"} {
		if got := shell(t, root, `PATH=$1:$PATH; shift; bash -c "$@"`, append([]string{binDir, script, name}, strings.Fields(typed)...)...); got != want {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
	shell(t, root, `test -s "usr/share/zsh/vendor-completions/_$1" -a -s "usr/share/fish/vendor_completions.d/$1.fish"`, name)
}

// expectWorkingLinks follows the links of the packaged manual, and those of the unit to it.
func expectWorkingLinks(t *testing.T, root, name string) {
	follow := func(file, base, pattern string) {
		for _, link := range regexp.MustCompile(pattern).FindAllSubmatch(contentOf(t, filepath.Join(root, file)), -1) {
			if _, err := os.Stat(filepath.Join(root, base, string(link[1]))); err != nil {
				t.Errorf("%s links to %s, which is not in the package", file, link[1])
			}
		}
	}
	for page := range strings.FieldsSeq(shell(t, root, `find usr/share/doc -name '*.md'`)) {
		follow(page, filepath.Dir(page), `\]\(([^):#]+)[)#]`)
	}
	follow("usr/lib/systemd/system/"+name+".service", "", `file:(\S+)`)
}

// gitAsTester lets a script commit whatever the machine's git is set to.
const gitAsTester = `export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=Test GIT_COMMITTER_NAME=Test EMAIL=test@localhost
`

func TestSystemPackageIsReproducible(t *testing.T) {
	t.Parallel()
	// A repository of the working tree, so that uncommitted changes are tested too.
	// At its commit, Tokyo has the next year already.
	dir := t.TempDir()
	shell(t, "..", gitAsTester+`export GIT_COMMITTER_DATE=2025-12-31T23:30:00Z
		mkdir "$1/origin"
		git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read | tar -x -C "$1/origin"
		cd "$1/origin" && git init -q && git add -A && git commit -qm all && cd ..
		git clone -q origin one
		umask 077 && git clone -q --depth 1 "file://$1/origin" another/place`, dir)

	only := []string{"DEB_PACKAGES=roomgate", "DEB_ARCHITECTURES=amd64"}
	one := makeDeb(t, filepath.Join(dir, "one"), t.TempDir(), append(only, "TZ=UTC")...)[0]
	other := makeDeb(t, filepath.Join(dir, "another/place"), t.TempDir(), append(only, "TZ=Asia/Tokyo", "TMPDIR="+dir)...)[0]
	if filepath.Base(one) != filepath.Base(other) || !bytes.Equal(contentOf(t, one), contentOf(t, other)) {
		t.Errorf("%s and %s differ", one, other)
	}
}

func TestSystemPackageVersionsAscend(t *testing.T) {
	script, err := filepath.Abs("../packaging/version.sh")
	if err != nil {
		t.Fatal(err)
	}
	dir, previous := t.TempDir(), "0"
	const commit = "git commit -qam next --allow-empty"
	for day, step := range []struct{ change, want string }{
		{"git init -q && touch file && git add file && " + commit, `0\.0\.0\+git20260101120000\.\w{7}`},
		{commit + " && git tag not-a-release", `0\.0\.0\+git20260102120000\.\w{7}`},
		{commit + " && git tag v0.9.0-rc1", `0\.9\.0~rc1`},
		{commit, `0\.9\.0~rc1\+git.*`},
		{commit + " && git tag -am release v0.9.0", `0\.9\.0`},
		{"echo edit >file", `0\.9\.0\+dirty`},
		{commit, `0\.9\.0\+git20260107120000\.\w{7}`},
		{commit + " && git tag v0.10.0", `0\.10\.0`},
	} {
		date := fmt.Sprintf("2026-01-%02dT12:00:00Z", day+1)
		version := shell(t, dir, gitAsTester+`export GIT_COMMITTER_DATE="$2"; `+step.change+`; "$1"`, script, date)
		if !regexp.MustCompile("^" + step.want + "$").MatchString(version) {
			t.Errorf("after %q the version is %s, want %s", step.change, version, step.want)
		}
		shell(t, "", fmt.Sprintf("dpkg --compare-versions %s lt %s", previous, version))
		previous = version
	}
}

func TestSystemShippedExamplesPassCheck(t *testing.T) {
	shipped := string(contentOf(t, "../packaging/roomgate/roomgate.toml"))
	// Paragraphs are the examples. Those of sensors exclude each other.
	var common string
	var sensors []string
	for example := range strings.SplitSeq(regexp.MustCompile(`(?m)^#([^ \n])`).ReplaceAllString(shipped, "$1"), "\n\n") {
		if strings.Contains(example, "[[sensor]]") {
			sensors = append(sensors, example)
		} else {
			common += example + "\n"
		}
	}
	if len(sensors) == 0 {
		t.Fatal("the file has no example of a sensor")
	}
	for _, sensor := range sensors {
		roomgate(t, "check", "--config", writeFile(t, filepath.Join(t.TempDir(), "roomgate.toml"), common+sensor)).expect(0)
	}
}
