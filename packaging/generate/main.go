// Command generate writes the parts of a package that would go stale if they
// were kept by hand.
//
//	generate docs DOCS DATE SHARE   man pages for the configuration, drivers and service
//	generate licences PACKAGE       the licences of all that PACKAGE links, to stdout
//
// SHARE stands for /usr/share. The man pages and completion of the commands are
// not made here, but by each program when it is built with the tag "manual".
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 4 && args[0] == "docs":
		return writeDocs(args[1], args[2], share(args[3]))
	case len(args) == 2 && args[0] == "licences":
		return writeLicences(os.Stdout, args[1])
	}
	return errors.New("usage: generate docs DOCS DATE SHARE | licences PACKAGE")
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

func outputOf(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(output), nil
}
