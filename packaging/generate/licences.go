package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// licenceFile also matches the Eclipse licences, to which paho's LICENSE refers.
var licenceFile = regexp.MustCompile(`(?i)^((licen[cs]e|copying|notice|patents)([-_]\w+)?(\.md|\.txt)?|e[dp]l-v\d+)$`)

// component is Go itself or a module, with the folders of its linked packages.
type component struct {
	root    string
	folders []string
}

// writeLicences covers what a package links for the GOARCH of the environment.
func writeLicences(w io.Writer, importPath string) error {
	components, err := linkedInto(importPath)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(components)) {
		c := components[name]
		files, err := c.licenceFiles()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(c.root, file))
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintf(w, "==== %s: %s\n\n%s\n\n", name, file, strings.TrimRight(string(text), "\r\n")); err != nil {
				return err
			}
		}
	}
	return nil
}

func linkedInto(importPath string) (map[string]component, error) {
	env, err := outputOf("go", "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	goVersion, goRoot, _ := strings.Cut(strings.TrimSpace(env), "\n")
	format := fmt.Sprintf(`{{if .Standard}}{{%q}}	{{%q}}	{{.Dir}}`+
		`{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}	{{.Module.Dir}}	{{.Dir}}{{end}}`, "Go "+goVersion, goRoot)
	packages, err := outputOf("go", "list", "-deps", "-f", format, importPath)
	if err != nil {
		return nil, err
	}
	components := map[string]component{}
	for line := range strings.Lines(packages) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(fields) == 3 {
			components[fields[0]] = component{fields[1], append(components[fields[0]].folders, fields[2])}
		}
	}
	return components, nil
}

// licenceFiles looks in each linked folder and those above it, since a module
// may carry others' code under another licence.
func (c component) licenceFiles() ([]string, error) {
	found := map[string]bool{}
	for _, folder := range c.folders {
		for ; strings.HasPrefix(folder, c.root); folder = filepath.Dir(folder) {
			entries, err := os.ReadDir(folder)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if licenceFile.MatchString(entry.Name()) && !entry.IsDir() {
					found[strings.TrimPrefix(filepath.Join(folder, entry.Name()), c.root+"/")] = true
				}
			}
		}
	}
	files := slices.Sorted(maps.Keys(found))
	if !slices.ContainsFunc(files, func(file string) bool { return !strings.Contains(file, "/") }) {
		return nil, fmt.Errorf("%s has no licence file, so it cannot be shipped; build with a copy that has one", c.root)
	}
	return files, nil
}
