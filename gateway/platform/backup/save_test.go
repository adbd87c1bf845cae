package backup

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/gateway/platform/socket"
)

const privateKey = "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----\n"

var (
	public = files{
		"etc/prog.toml":         "[report]\nbookings = ['bookings/*.ics']\n",
		"etc/conf.d/link.toml":  "[[link]]\nname = 'fog'\noauth_ca_file = 'tls/ca.pem'\ncert_file = 'tls/cert.pem'\nkey_file = 'tls/key.pem'\npassword_file = 'password'\n",
		"etc/bookings/a.ics":    "bookings",
		"etc/tls/ca.pem":        "authority",
		"etc/tls/cert.pem":      "certificate",
		"var/main.db":           "store",
		"var/models/lab.model":  "model",
		"var/of/a/later/one.db": "later",
		"var/empty/":            "",
	}
	secrets = files{"etc/tls/key.pem": privateKey, "etc/password": "hunter2\n"}
)

func TestOnlyWhatBelongsIsSaved(t *testing.T) {
	m := newMachine(t, "a", with(public, files{
		"var/main.db.new": "x", "var/x.tmp": "x", "var/x.lock": "x", "var/lost+found/1": "x", "var/before-restore-1/config/password": "x",
		"etc/unrelated": "x", "etc/conf.d/.swap.toml": "x", "elsewhere": "x", "var/link": "-> ../elsewhere", "var/alias": "-> main.db",
	}))
	must(t, syscall.Mkfifo(m.path("var/pipe"), 0o600))
	m.run("backup ~/var/earlier.zip", 0)
	m.run("backup ~/var/backup.zip", 0, "~/var/link is left out")
	expectMode(t, m.path("var/backup.zip"), 0o600)

	next := newMachine(t, "a", nil)
	next.run("restore "+m.path("var/backup.zip"), 0)
	expectFiles(t, next.read("."), with(public, files{"var/alias": "store"}))
}

func TestSecretsAreSavedOnlyWhenAsked(t *testing.T) {
	for name, tc := range map[string]struct {
		files
		said string
	}{
		"files":                  {secrets, "~/etc/password"},
		"a key of a later day":   {files{"etc/conf.d/x.toml": "[main]\ntoken_file = 'token'", "etc/token": "hunter2"}, "~/etc/token"},
		"in the state folder":    {files{"etc/conf.d/x.toml": "[main]\npassword_file = '../var/pw'", "var/pw": "hunter2"}, "~/var/pw"},
		"under another name":     {files{"etc/password": "-> ../var/pw", "var/pw": "hunter2"}, "~/var/pw"},
		"beside a certificate":   {files{"etc/tls/cert.pem": "certificate\n" + privateKey}, "~/etc/tls/cert.pem"},
		"a key that none names":  {files{"var/old.pem": privateKey}, "~/var/old.pem"},
		"named in a broken line": {files{"etc/conf.d/x.toml": "[main\npassword_file = \"../var/pw\n", "var/pw": "hunter2"}, "~/var/pw"},
		"inline":                 {files{"etc/conf.d/x.toml": "[main]\npassword = \"hunter2\"\n"}, "x.toml (where"},
		"inline, unquoted":       {files{"etc/conf.d/x.toml": "[main]\r\nPassword = my hunter2\r\n"}, "x.toml (where"},
		"over lines":             {files{"etc/conf.d/x.toml": "[main]\npassword = '''\nhunter2'''\n"}, "x.toml (where"},
		"after escaped quotes":   {files{"etc/conf.d/x.toml": "[main]\n" + `password = """a\"""hunter2"""`}, "x.toml (where"},
		"in braces":              {files{"etc/conf.d/x.toml": "link = [{name = 'a', password = 'hunter2'}]"}, "x.toml (where"},
		"in a comment":           {files{"etc/conf.d/x.toml": "[main] # password: hunter2\n# api_token = 'hunter2'"}, "x.toml (where"},
		"in a URL":               {files{"etc/conf.d/x.toml": "[main]\nbroker = 'tls://me:p@/hunter2@host'"}, "x.toml (where"},
		"in a query":             {files{"etc/conf.d/x.toml": "[main]\nurl = 'postgres://db/x?sslpassword=hunter2&a=b'"}, "x.toml (where"},
		"in UTF-16":              {files{"etc/conf.d/x.toml": "\xff\xfe" + strings.Join(strings.Split("password = 'hunter2'\n", ""), "\x00") + "\x00"}, "x.toml (where"},
		"a key with a BOM":       {files{"var/old.pem": "\ufeff" + privateKey}, "~/var/old.pem"},
		"no longer named":        {files{"var/Influx.Token": "hunter2"}, "~/var/Influx.Token"},
		"an editor's copy":       {files{"etc/conf.d/x.toml": "[main]\npassword_file = '../var/login'", "var/login": "x", "var/.login.swp": "\x00hunter2"}, "~/var/.login.swp"},
		"set aside and renamed":  {files{"var/old/config/login": "hunter2"}, "~/var/old/config/login"},
		"in a broker's query":    {files{"etc/conf.d/x.toml": "[main]\nbroker = 'wss://host/mqtt?a=b&ticket=hunter2'"}, "x.toml (where"},
		"in InfluxDB's query":    {files{"etc/conf.d/x.toml": "[main]\nurl = 'http://host/write?u=me&p=hunter2'"}, "x.toml (where"},
		"as a URL's user":        {files{"etc/conf.d/x.toml": "[main]\nurl = 'https://hunter2@host'"}, "x.toml (where"},
		"among keywords":         {files{"etc/conf.d/x.toml": "[main]\nurl = 'host=db password=hunter2'"}, "x.toml (where"},
		"after a setting":        {files{"etc/conf.d/x.toml": "[main]\norg = 'a' # token: hunter2"}, "x.toml (where"},
		"deployed, in a copy":    {files{"var/changes.json~": `{"toml": "# password = \"hunter2\""}`}, "changes.json~ (where"},
		"deployed":               {files{"var/changes.json": `{"toml": "[[sensor]]\n# password = \"hunter2\"\nid = 'a'"}`}, "changes.json (where"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "a", with(public, tc.files))
			holdsSecret := func(path string) (found bool) {
				for _, text := range unzip(t, path) {
					found = found || strings.Contains(strings.ReplaceAll(text, "\x00", ""), "hunter2")
				}
				return found
			}
			without := m.save("", "are left out", tc.said)
			if holdsSecret(without) || !holdsSecret(m.save("--secrets", "not encrypted")) {
				t.Error("want the secret with --secrets alone")
			}
			newMachine(t, "a", nil).run("restore "+without, 0, "are missing", tc.said)
		})
	}
}

func TestStrayFilesBesideTheConfigurationCountAsSecrets(t *testing.T) {
	wanted := files{
		"etc/prog.toml": "[main]\nstate_dir = '.'\nfile = 'out.csv'\nca_file = 'ca.pem'\npasword_fiel = 'login'", "etc/out.csv": "records", "etc/ca.pem": "authority",
		"etc/main.db": "\x00a message\n" + privateKey, "etc/sensors.json": "{}",
	}
	saved := newMachine(t, "a", with(wanted, files{"etc/login": "hunter2", "etc/old~": "hunter2"})).save("", "~/etc/login", "~/etc/old~")
	next := newMachine(t, "a", nil)
	next.run("restore "+saved, 0)
	expectFiles(t, next.inUse(), wanted)
}

func TestOrdinarySettingsAreNoSecrets(t *testing.T) {
	const toml = "password_file = 'pw'\n#password_file = 'pw'\n# The password is in a file.\nwhere = { token = 'a', id = 5 }\nread.token = {}\ntoken = { from = 'a' }\n" +
		"brokers = ['tcp://a:1883', 'tcp://b:1883'] # ask me@example.org\nurl = 'postgres://me@db:5432/x?application_name=a@b'\nname = 'Secret garden'\n"
	if got := hide(toml); got != toml {
		t.Errorf("got\n%s", got)
	}
}

func TestABrokenConfigurationIsSavedWithItsState(t *testing.T) {
	for _, toml := range []string{
		"[main]\nstate_dir = '../data'\nnonsense\n[[link]\n", "[main]\nstate_dir = \"../data\n", "[mian]\nstate_dir = '../data'", "[main]\nstate_dir = ../data # the SSD",
		"[main]\nstate_dir = '../data'\na_file = 'C:\\pw'\nb_file = '.'\nc_file = 'prog.toml'\nd_file = 'prog.toml/x'\nca_file = '/'",
	} {
		broken, next := files{"etc/prog.toml": toml, "data/main.db": "store"}, newMachine(t, "a", nil)
		next.run("restore --state-dir ~/data "+newMachine(t, "a", broken).save(""), 0)
		expectFiles(t, next.read("."), broken)
	}
}

func TestALinkInTheStateGivesTheServiceNoOtherFile(t *testing.T) {
	m := newMachine(t, "a", files{"etc/prog.toml": "[main]\nca_file = '../var/link'", "var/main.db": "", "var/link": "-> ../roots", "roots": "root's own"})
	saved := unzip(t, m.save("--secrets"))
	if _, inState := saved["state/link"]; inState || saved["outside"+m.path("roots")] != "root's own" {
		t.Errorf("it saves %q", saved)
	}
}

func TestAFailedBackupLeavesTheLastOne(t *testing.T) {
	m := newMachine(t, "a", public)
	path := m.save("")
	good := readText(path, maxText)

	must(t, os.Remove(m.path("var/main.db")))
	m.run("backup "+path, 1, "has no main.db", "stays as it was", "backup.zip.incomplete")
	m.write(files{"var/main.db": "store"})
	m.serve(func(*Snapshot) error { return errors.New("it broke") })
	m.run("backup "+path, 1, "it broke")
	if entries, _ := os.ReadDir(filepath.Dir(path)); readText(path, maxText) != good || len(entries) != 2 {
		t.Errorf("the folder has %v, and the backup is the same: %v", entries, readText(path, maxText) == good)
	}

	for _, target := range []string{"etc/prog.toml", "etc/tls/ca.pem", "var/main.db"} {
		m.run("backup ~/"+target, 2, "one of the files to back up")
	}
	m.run("backup ~/etc", 2, "is a folder")
	m.run("backup ~/no/such.zip", 1, "cannot write into ~/no")
	m.run("backup ~/a.zip --config ~/typo.toml", 2, "no such file")
}

// serve plays the daemon.
func (m *machine) serve(take func(*Snapshot) error) {
	server, err := socket.Listen(m.path("var"))
	must(m.t, err)
	m.Serve(server, m.path("var"), take)
	done := make(chan struct{})
	go func() { server.Serve(m.t.Context()); close(done) }()
	m.t.Cleanup(func() { <-done })
}

func TestASnapshotIsOfOneInstant(t *testing.T) {
	m := newMachine(t, "a", files{"etc/prog.toml": "", "var/main.db": "torn", "var/log": "1\n", "var/small": "old", "var/gone": "here"})
	m.serve(func(s *Snapshot) error {
		err := s.Copy("main.db", func(w io.Writer) error { _, err := io.WriteString(w, "committed"); return err })
		s.Open()
		m.write(files{"var/log": "1\n2\n", "var/draft": "new"})
		return errors.Join(err, os.Rename(m.path("var/draft"), m.path("var/small")), os.Remove(m.path("var/gone")))
	})
	next := newMachine(t, "a", nil)
	next.stdin = strings.NewReader(m.run("backup -", 0, "Saved ~/var"))
	next.run("restore -", 0)
	expectFiles(t, next.read("var"), files{"main.db": "committed", "log": "1\n", "small": "old", "gone": "here"})
	expectFiles(t, m.read("var"), files{"main.db": "torn", "log": "1\n2\n", "small": "new"})
}

func TestABackupGivesUpOnAHungDaemon(t *testing.T) {
	defer func(original time.Duration) { answerPatience = original }(answerPatience)
	answerPatience = time.Millisecond
	m := newMachine(t, "a", public)
	m.serve(func(s *Snapshot) error { <-s.ctx.Done(); return nil })
	m.run("backup ~/a.zip", 1, "has not answered", "systemctl restart prog")
}

func TestANearlyFullDiskIsSavedAndNotFilled(t *testing.T) {
	m := newMachine(t, "a", files{"etc/prog.toml": "", "var/": ""})
	if err := syscall.Mount("tmpfs", m.path("var"), "tmpfs", 0, "size=1m"); err != nil {
		t.Skip("it needs to mount a small disk: ", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(m.path("var"), syscall.MNT_DETACH)) })
	m.write(files{"var/main.db": "torn", "var/log": "1"})
	m.serve(func(s *Snapshot) error {
		return s.Copy("main.db", func(w io.Writer) (err error) {
			s.Open()
			for _, part := range []string{"com", "", "mitted"} {
				_, partErr := io.WriteString(w, part)
				err = errors.Join(err, partErr)
			}
			return err
		})
	})
	if saved := unzip(t, m.save("")); saved["state/main.db"] != "committed" || saved["state/log"] != "1" {
		t.Errorf("it saves %q", saved)
	}
	m.run("backup ~/var/a.zip", 1, "would fill the disk of ~/var")
	expectFiles(t, m.read("var"), files{"main.db": "torn", "log": "1"})
}

func TestAStalledTargetLetsGoOfTheDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Snapshot{client: func(item []byte) error {
			if string(item) == "page" {
				<-t.Context().Done()
			}
			return nil
		}}
		err := s.stream("main.db", func(w io.Writer) error { _, err := io.WriteString(w, "page"); return err })
		if err == nil || !strings.Contains(err.Error(), "stalled") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAStoreThatItsDaemonCannotReadIsSavedAsItIs(t *testing.T) {
	m := newMachine(t, "a", public)
	m.serve(func(s *Snapshot) error {
		return s.Copy("main.db", func(io.Writer) error { return io.ErrUnexpectedEOF })
	})
	if saved := unzip(t, m.save("", "stop the service, and back up again")); saved["state/main.db"] != "store" {
		t.Errorf("it saves %q", saved)
	}
}

func TestALockedStoreIsNeverCopiedRaw(t *testing.T) {
	m, held := newMachine(t, "a", public), locks{}
	must(t, held.take(m.path("var"), m.Databases, syscall.LOCK_EX))
	defer held.release()
	s, err := m.newSaver(m.Packaged, false)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), lockPause)
	defer cancel()
	if err := s.write(ctx, io.Discard); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want it to wait for the daemon", err)
	}
}

// failingCard cannot read its second page.
type failingCard []byte

func (c failingCard) ReadAt(into []byte, at int64) (int, error) {
	if at < 2*pageSize && at+int64(len(into)) > pageSize {
		return copy(into, c[at:max(at, pageSize)]), syscall.EIO
	}
	return bytes.NewReader(c).ReadAt(into, at)
}

func TestAFailingCardGivesUpOnlyItsBadPages(t *testing.T) {
	card := bytes.Repeat([]byte("x"), 3*chunkSize+5)
	var got []byte
	lost, err := sendContent(failingCard(card), int64(len(card)), func(chunk []byte) error { got = append(got, chunk...); return nil })
	clear(card[pageSize : 2*pageSize])
	if err != nil || lost != pageSize || !bytes.Equal(got, card) {
		t.Errorf("%d bytes, of which %d are lost: %v", len(got), lost, err)
	}
}
