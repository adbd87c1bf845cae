package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

// topic is a page of docs/ that is also a man page.
type topic struct {
	// file is relative to docs/.
	file, name string
	section    int
	// summary defaults to the page's title.
	summary string
}

var (
	configurationPage = topic{"configuration.md", "roomgate.toml", 5, "configuration of the roomgate gateway"}
	servicePage       = topic{"install.md", "roomgate.service", 8, "install, run and monitor the roomgate gateway"}

	driverRow  = regexp.MustCompile("(?m)^\\| `driver` \\|.*")
	linkedPage = regexp.MustCompile(`\]\(((?:[\w.-]+/)*([\w-]+)\.md)`)
)

func writeDocs(folder, date string, to share) error {
	docs := os.DirFS(folder)
	topics, err := findTopics(docs)
	if err != nil {
		return err
	}
	for _, t := range topics {
		markdown, err := fs.ReadFile(docs, t.file)
		if err != nil {
			return fmt.Errorf("the man page %s: %w", t.name, err)
		}
		if err := to.write(fmt.Sprintf("man/man%d/%s.%[1]d", t.section, t.name), manPage(t, string(markdown), date, topics)); err != nil {
			return err
		}
	}
	return nil
}

// findTopics finds two pages by their names, and the drivers' pages by the links
// of the key "driver".
func findTopics(docs fs.FS) ([]topic, error) {
	topics := []topic{configurationPage, servicePage}
	for i, t := range topics {
		var found []string
		err := fs.WalkDir(docs, ".", func(file string, _ fs.DirEntry, err error) error {
			if path.Base(file) == t.file {
				found = append(found, file)
			}
			return err
		})
		if err != nil || len(found) != 1 {
			return nil, errors.Join(err, fmt.Errorf("the man page %s needs exactly one %s, but there are %q", t.name, t.file, found))
		}
		topics[i].file = found[0]
	}
	file := topics[0].file
	configuration, err := fs.ReadFile(docs, file)
	links := linkedPage.FindAllStringSubmatch(string(driverRow.Find(configuration)), -1)
	if len(links) == 0 {
		return nil, errors.Join(err, errors.New(file+" needs a table row for `driver` that links to each driver's page"))
	}
	for _, link := range links {
		topics = append(topics, topic{file: path.Join(path.Dir(file), link[1]), name: "roomgate-" + strings.ToLower(link[2]), section: 5})
	}
	return topics, nil
}
