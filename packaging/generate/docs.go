package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// topic is a page of docs/ that is also a man page.
type topic struct {
	file, name string
	section    int
	// summary defaults to the page's title.
	summary string
}

func (t topic) reference() string { return reference(t.name, t.section) }

var (
	configurationPage = topic{"configuration.md", "roomgate.toml", 5, "configuration of the roomgate gateway"}
	servicePage       = topic{"install.md", "roomgate.service", 8, "install, run and monitor the roomgate gateway"}

	driverRow  = regexp.MustCompile("(?m)^\\| `driver` \\|.*")
	linkedPage = regexp.MustCompile(`\]\(([\w-]+)\.md`)
)

func writeDocs(folder string, to share) error {
	topics, err := findTopics(folder)
	if err != nil {
		return err
	}
	for _, t := range topics {
		markdown, err := os.ReadFile(filepath.Join(folder, t.file))
		if err != nil {
			return err
		}
		if err := to.writePage(pageOfMarkdown(t, string(markdown), topics)); err != nil {
			return err
		}
	}
	return nil
}

// findTopics takes the drivers' pages from the links of the key "driver".
func findTopics(folder string) ([]topic, error) {
	configuration, err := os.ReadFile(filepath.Join(folder, configurationPage.file))
	if err != nil {
		return nil, err
	}
	links := linkedPage.FindAllStringSubmatch(string(driverRow.Find(configuration)), -1)
	if len(links) == 0 {
		return nil, errors.New(configurationPage.file + " needs a table row for `driver` that links to each driver's page")
	}
	topics := []topic{configurationPage, servicePage}
	for _, link := range links {
		file := link[1] + ".md"
		if _, err := fs.Stat(os.DirFS(folder), file); err != nil {
			return nil, errors.Join(errors.New(configurationPage.file+" links to a driver's page that is missing"), err)
		}
		topics = append(topics, topic{file: file, name: "roomgate-" + strings.ToLower(link[1]), section: 5})
	}
	return topics, nil
}
