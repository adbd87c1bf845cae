package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLicencesAreThoseOfLinkedFolders(t *testing.T) {
	script, err := filepath.Abs("licences.sh")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", fstest.MapFS{
		"go.mod":                 {Data: []byte("module program\nrequire example.org/lib v1.0.0\nreplace example.org/lib => ./lib\n")},
		"program.go":             {Data: []byte("package program\nimport _ \"example.org/lib/linked/deep\"\n")},
		"lib/go.mod":             {Data: []byte("module example.org/lib\n")},
		"lib/linked/deep/x.go":   {Data: []byte("package deep\n")},
		"lib/linked/LICENSE.txt": {Data: []byte("inner\n")},
		"lib/linked/license.go":  {},
		"lib/unlinked/LICENSE":   {},
	}); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(script, ".").CombinedOutput(); err == nil || !strings.Contains(string(output), "has no licence file") {
		t.Errorf("a module without a licence of its own: %v\n%s", err, output)
	}
	if err := os.WriteFile("lib/COPYING", []byte("outer\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const want = "==== example.org/lib v1.0.0: COPYING\n\nouter\n\n==== example.org/lib v1.0.0: linked/LICENSE.txt\n\ninner\n\n"
	if output, err := exec.Command(script, ".").CombinedOutput(); err != nil || string(output) != want {
		t.Errorf("got %v:\n%s", err, output)
	}
}
