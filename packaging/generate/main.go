// Command generate writes the parts of a package that would go stale if they
// were kept by hand.
//
//	generate manual PROGRAM SHARE   man pages and bash completion, from PROGRAM --help
//	generate docs DOCS SHARE        man pages for the configuration, drivers and service
//	generate licences PACKAGE       the licences of all that PACKAGE links, to stdout
//
// SHARE stands for /usr/share. Help or Markdown that it cannot follow is an
// error where it can tell, and otherwise comes out as plain text.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 3 && args[0] == "manual":
		return writeManual(args[1], share(args[2]))
	case len(args) == 3 && args[0] == "docs":
		return writeDocs(args[1], share(args[2]))
	case len(args) == 2 && args[0] == "licences":
		return writeLicences(os.Stdout, args[1])
	}
	return errors.New("usage: generate manual PROGRAM SHARE | docs DOCS SHARE | licences PACKAGE")
}

// share is the folder that becomes /usr/share.
type share string

func (s share) write(name, text string) error {
	path := filepath.Join(string(s), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

func (s share) writePage(p *page) error {
	return s.write(fmt.Sprintf("man/man%d/%s.%[1]d", p.section, p.name), p.String())
}

// buildTime honours SOURCE_DATE_EPOCH, so that a build can be repeated.
func buildTime() time.Time {
	if seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64); err == nil {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Now().UTC()
}

func outputOf(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(output), nil
}
