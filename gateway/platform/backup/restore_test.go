package backup

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"roomgate/gateway/platform/disk"
)

// used is a machine that has run with other files.
var used = files{
	"etc/prog.toml": "# mine", "etc/conf.d/mine.toml": "# mine too", "etc/unrelated": "stays", "etc/tls/ca.pem": "-> ../unrelated",
	"var/main.db": "my store", "var/mine": "mine", "var/models/my.model": "my model", "var/lost+found/": "",
}

var (
	afterRestore = with(public, files{"etc/unrelated": "stays", "var/lost+found/": ""})
	replaced     = files{
		"config/prog.toml": "# mine", "config/conf.d/mine.toml": "# mine too", "config/tls/ca.pem": "-> ../unrelated",
		"state/main.db": "my store", "state/mine": "mine", "state/models/my.model": "my model",
	}
)

func TestRestoreKeepsWhatItReplaces(t *testing.T) {
	saved, m := newMachine(t, "a", with(public, secrets)).save("--secrets"), newMachine(t, "a", used)
	defer syscall.Umask(syscall.Umask(0o077))
	m.run("restore "+saved, 0, "before is in ~/var/before-restore-1")
	expectFiles(t, m.inUse(), with(afterRestore, secrets))
	expectFiles(t, m.read("var/before-restore-1"), replaced)
	for name, mode := range map[string]os.FileMode{
		"var": 0o700, "var/main.db": 0o600, "var/models": 0o700, "var/before-restore-1": 0o700,
		"etc/prog.toml": 0o644, "etc/bookings": 0o755, "etc/password": 0o600, "etc/tls/key.pem": 0o600,
	} {
		expectMode(t, m.path(name), mode)
	}
	m.run("restore "+saved, 0, "before-restore-2")
	expectFiles(t, m.read("var/before-restore-1"), replaced)
}

func TestRestoreCanBeCutShortAnywhere(t *testing.T) {
	saved := newMachine(t, "a", public).save("")
	defer func(original func() error) { step = original }(step)
	for steps, finished := 0, false; !finished; steps++ {
		m, left := newMachine(t, "a", used), steps
		step = func() error {
			left--
			if left < 0 {
				return errors.New("the power went")
			}
			return nil
		}
		content, size, err := openSource(saved, nil)
		must(t, err)
		a, err := m.openArchive(content, size)
		must(t, err)
		_, err = m.restore(t.Context(), a, Places{Config: m.Packaged.Config})
		content.Close()
		if finished = err == nil; finished != (CheckWhole(m.path("var")) == nil) || finished && steps < 10 {
			t.Fatalf("after %d steps: %v, and a daemon would say %v", steps, err, CheckWhole(m.path("var")))
		} else if finished {
			return
		}
		m.run("backup -", 1, "has not finished")
		left = 1000
		m.write(files{"var/restore.new/state/main.db": "half"})
		m.run("restore "+saved, 0)
		expectFiles(t, m.inUse(), afterRestore)
		kept := m.read("var/before-restore-1")
		for name, want := range replaced {
			if kept[name] != want {
				t.Errorf("after %d steps, %s is kept as %q", steps, name, kept[name])
			}
		}
	}
}

func TestRestoreRefusesBeforeItTouchesAnything(t *testing.T) {
	saved, m := newMachine(t, "a", public).save(""), newMachine(t, "a", used)
	for want, change := range map[string]func(files, *manifest){
		"state/main.db fails its checksum": func(f files, _ *manifest) { f["state/main.db"] = "STORE" },
		"state/main.db is missing":         func(f files, _ *manifest) { delete(f, "state/main.db") },
		"manifest.json cannot be read":     func(f files, _ *manifest) { delete(f, manifestName) },
		"not in its manifest":              func(f files, _ *manifest) { f["state/more"] = "x" },
		"size that its manifest gives":     func(f files, _ *manifest) { f["state/main.db"] = strings.Repeat("x", 1<<20) },
		"run `other restore`":              func(_ files, m *manifest) { m.Program = "other" },
		"upgrade prog":                     func(_ files, m *manifest) { m.Format++ },
		"no valid configuration or id":     func(_ files, m *manifest) { m.ID = "a/#" },
		`"../up" leads outside`:            func(f files, _ *manifest) { f["../up"] = "x" },
		`"state/../up" leads outside`:      adding("state/../up", "x"),
		`"config/a/../../up" leads`:        adding("config/a/../../up", "x"),
		`"~/up" leads outside`:             adding(m.path("up"), "x"),
		`"state/restoring" leads`:          adding("state/restoring", "x"),
		`"state/../../up" leads outside`:   func(_ files, m *manifest) { m.Folders = []string{"state/../../up"} },
		"install the 64-bit package":       adding("state/main.db", strings.Repeat("x", 2000)),
		"is a link":                        adding("state/link", "-> "+m.root),
		"both a file and a folder":         adding("state/main.db/x", "x"),
	} {
		m.run("restore "+repack(t, saved, change), 1, want)
	}
	m.run("restore "+repack(t, saved, adding("config/prog.toml", "[main]\nstate_dir = '"+m.path("named")+"'")), 2, "--state-dir ~/named")
	whole := []byte(readText(saved, maxText))
	m.run("restore "+tempFile(t, whole[:len(whole)-100]), 1, "its end is missing")
	m.run("restore "+tempFile(t, nil), 1, "is no backup of prog")
	m.run("restore ~/etc", 2, "is a folder")
	m.run("restore ~/etc/prog.toml", 1, "is no backup of prog")

	m.Prepare = func(restored, _ string) ([]string, error) { return nil, errors.New(restored + "/main.db is too new") }
	m.run("restore "+saved, 1, "the backup's main.db is too new")
	m.run("restore --state-dir ~/a/b "+saved, 1, "too new")

	held := locks{}
	must(t, held.take(m.path("var"), m.Databases, syscall.LOCK_EX))
	defer held.release()
	m.run("restore --state-dir ~/other "+saved, 1, "prog is running", "systemctl stop prog")
	expectFiles(t, m.read("."), used)
}

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	whole, m := []byte(readText(newMachine(t, "a", public).save(""), maxText)), newMachine(t, "a", nil)
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 500 {
		changed := []byte(string(whole))
		changed[random.IntN(len(changed))] ^= 1 << random.IntN(8)
		a, err := m.openArchive(strings.NewReader(string(changed)), int64(len(changed)))
		if err != nil || a.verify(t.Context()) != nil {
			refused++
			continue
		}
		for _, f := range a.Files {
			name := strings.NewReplacer("config/", "etc/", "state/", "var/").Replace(f.Name)
			if f.SHA256 != checksum([]byte(public[name])) || len(a.Files) != len(public)-1 {
				t.Fatalf("it takes %+v", a.manifest)
			}
		}
	}
	if refused < 100 {
		t.Errorf("only %d are refused", refused)
	}
}

func TestRestoreFollowsNoLinkOutside(t *testing.T) {
	before := files{"etc/tls": "-> ../elsewhere", "elsewhere/ca.pem": "theirs"}
	m := newMachine(t, "a", before)
	m.run("restore "+newMachine(t, "a", public).save(""), 1, "~/etc/tls is a link that leads outside")
	expectFiles(t, m.read("."), before)
}

func TestRestoreResumesOnlyInItsOwnFolder(t *testing.T) {
	m := newMachine(t, "a", with(used, files{
		"var/restoring": "before-restore-1", "var/before-restore-1/state": "-> ../../elsewhere", "var/before-restore-1/config": "-> ../../elsewhere", "elsewhere/": "",
	}))
	if os.Geteuid() == 0 {
		must(t, errors.Join(os.Chmod(m.path("var/before-restore-1"), 0o700), os.Chown(m.path("var/before-restore-1"), 1234, 1234)))
	}
	m.run("restore "+newMachine(t, "a", public).save(""), 0)
	expectFiles(t, m.read("elsewhere"), nil)
	expectFiles(t, m.read("var/before-restore-2"), replaced)
}

func TestThePrintedCommandsPutBackFilesFromOutside(t *testing.T) {
	outside := files{"Jo's $calendar.ics": "bookings", "tls/key.pem": privateKey}
	m := newMachine(t, "a", files{"var/main.db": "", "etc/prog.toml": "[main]\nkey_file = '../srv/tls/key.pem'\n[report]\nbookings = ['../srv/*.ics']"})
	for name, content := range outside {
		m.write(files{"srv/" + name: content})
	}
	saved := m.save("--secrets")
	must(t, os.RemoveAll(m.path("srv")))
	for line := range strings.Lines(m.run("restore "+saved, 0)) {
		if command, isCommand := strings.CutPrefix(line, "  sudo "); isCommand {
			must(t, exec.CommandContext(t.Context(), "sh", "-c", command).Run())
		}
	}
	expectFiles(t, m.read("srv"), outside)
	expectMode(t, m.path("srv/Jo's $calendar.ics"), 0o644)
	expectMode(t, m.path("srv/tls/key.pem"), 0o600)
}

func TestFilesFromOutsideAreOnlyOffered(t *testing.T) {
	m := newMachine(t, "a", files{"ssl/ca.pem": "authority", "var/main.db": ""})
	m.write(files{"etc/prog.toml": "[main]\nca_file = '" + m.path("ssl/ca.pem") + "'"})
	saved := m.save("")
	if said := m.run("restore "+saved, 0); strings.Contains(said, "ca.pem") {
		t.Errorf("the file is in place, but it says:\n%s", said)
	}
	m.write(files{"ssl/ca.pem": "another"})
	m.run("restore "+saved, 0, "~/var/before-restore-2/from-backup/outside~/ssl/ca.pem")
	if got := readText(m.path("ssl/ca.pem"), maxText) + " " + readText(m.path("var/before-restore-2/from-backup/outside"+m.path("ssl/ca.pem")), maxText); got != "another authority" {
		t.Errorf("got %q", got)
	}
}

func TestSecretsInPlaceStay(t *testing.T) {
	before := with(with(public, secrets), files{"etc/conf.d/x.toml": "[main]\n# password = 'hunter2'\ntoken_file = '../var/keys/token'", "var/keys/token": "hunter2"})
	m := newMachine(t, "a", before)
	saved, renewed := m.save(""), files{"etc/tls/cert.pem": "renewed", "etc/tls/key.pem": "its key"}
	m.write(renewed)
	if said := m.run("restore "+saved, 0, "stay as they are"); strings.Contains(said, "missing") {
		t.Error(said)
	}
	expectFiles(t, m.inUse(), with(before, renewed))
}

func TestTheStateGoesWhereThisMachineKeepsIt(t *testing.T) {
	old := newMachine(t, "a", files{"data/main.db": "store"})
	old.write(files{"etc/prog.toml": "[main]\nstate_dir = '" + old.path("data") + "' # the SSD\nid = 'a'\n"})
	saved := old.save("")

	m := newMachine(t, "a", files{"etc/other.toml": "[main]\nstate_dir = '../mine'"})
	m.run("restore --config ~/etc/other.toml "+saved, 0, "now has state_dir")
	expectFiles(t, m.inUse(), files{"mine/main.db": "store", "etc/other.toml": "[main]\nstate_dir = \"" + m.path("mine") + "\" # the SSD\nid = 'a'\n"})

	m = newMachine(t, "a", nil)
	m.run("restore --state-dir ~/ssd "+newMachine(t, "a", files{"etc/prog.toml": "", "var/main.db": "store"}).save(""), 0)
	expectFiles(t, m.inUse(), files{"ssd/main.db": "store", "etc/prog.toml": "", "etc/conf.d/state_dir.toml": "[main]\nstate_dir = \"" + m.path("ssd") + "\"\n"})
}

func TestASharedStateFolderKeepsWhatIsNotOurs(t *testing.T) {
	toml := "[main]\nstate_dir = '.'\npassword_file = 'pw'"
	m := newMachine(t, "a", files{"etc/prog.toml": toml, "etc/pw": "hunter2", "etc/main.db": "store"})
	saved := m.save("")
	m.write(files{"etc/main.db": "later", "etc/changes.json": "later", "etc/thesis.txt": "mine"})
	m.run("restore "+saved, 0)
	expectFiles(t, m.inUse(), files{"etc/prog.toml": toml, "etc/pw": "hunter2", "etc/main.db": "store", "etc/thesis.txt": "mine"})
	expectMode(t, m.path("etc"), 0o755)
}

func TestTheIDStaysOnTheRestoredMachineAlone(t *testing.T) {
	saved := newMachine(t, "first", public).save("")
	for _, host := range []string{"second", "third"} {
		m := newMachine(t, host, nil)
		m.run("restore "+saved, 0, "keeps the id first")
		saved = m.save("")
		clone := newMachine(t, "clone", m.read("."))
		if got := m.Identity(m.Packaged, nil).Name() + " " + clone.Identity(clone.Packaged, nil).Name(); got != "first clone" {
			t.Errorf("%s and its clone are %s", host, got)
		}
	}
}

func TestRootRestoresForTheServicesUser(t *testing.T) {
	service, err := user.Lookup("_apt")
	if err != nil || os.Geteuid() != 0 {
		t.Skip("it needs root, and a user whose name begins with _")
	}
	old, m := newMachine(t, "a", with(public, secrets)), newMachine(t, "a", nil)
	old.Name, m.Name = "apt", "apt"
	m.run("restore "+old.save("--secrets"), 0)
	for name, want := range map[string]string{
		"var": service.Uid + ":" + service.Gid, "var/models/lab.model": service.Uid + ":" + service.Gid, "etc/prog.toml": "0:0", "etc/password": "0:" + service.Gid,
	} {
		if o := disk.OwnerOf(m.path(name)); strconv.Itoa(o.User)+":"+strconv.Itoa(o.Group) != want {
			t.Errorf("%s belongs to %v, want %s", name, o, want)
		}
	}
	expectMode(t, m.path("etc/password"), 0o640)
}
