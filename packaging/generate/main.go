// Command generate turns the manual's pages on the configuration, the drivers
// and the service into man pages.
//
//	generate DOCS DATE SHARE
//
// SHARE stands for /usr/share. The man pages and completion of the commands are
// not made here, but by each program when it is built with the tag "manual".
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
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
	configurationPage = topic{"reference/configuration.md", "roomgate.toml", 5, "configuration of the roomgate gateway"}
	servicePage       = topic{"guide/install.md", "roomgate.service", 8, "install, run and monitor the roomgate gateway"}

	driverRow  = regexp.MustCompile("(?m)^\\| `driver` \\|.*")
	linkedPage = regexp.MustCompile(`\]\(((?:[\w.-]+/)*([\w-]+)\.md)`)
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: generate DOCS DATE SHARE")
	}
	if err := writeDocs(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal("generate: ", err)
	}
}

// writeDocs finds the drivers' pages by the links of the key "driver".
func writeDocs(docs, date, share string) error {
	configuration, err := os.ReadFile(filepath.Join(docs, configurationPage.file))
	links := linkedPage.FindAllStringSubmatch(string(driverRow.Find(configuration)), -1)
	if len(links) == 0 {
		return errors.Join(err, errors.New(configurationPage.file+" needs a table row for `driver` that links to each driver's page"))
	}
	topics := []topic{configurationPage, servicePage}
	for _, link := range links {
		topics = append(topics, topic{file: filepath.Join(configurationPage.file, "..", link[1]), name: "roomgate-" + strings.ToLower(link[2]), section: 5})
	}
	for _, t := range topics {
		markdown, err := os.ReadFile(filepath.Join(docs, t.file))
		if err != nil {
			return fmt.Errorf("the man page %s: %w", t.name, err)
		}
		if err := write(share, fmt.Sprintf("man/man%d/%s.%[1]d", t.section, t.name), manPage(t, string(markdown), date, topics)); err != nil {
			return err
		}
	}
	return nil
}

func write(folder, name, text string) error {
	path := filepath.Join(folder, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}
