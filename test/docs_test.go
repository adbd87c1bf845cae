package test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const readme = "../README.md"

var (
	codeBlock    = regexp.MustCompile("(?s)```.*?```")
	linkTarget   = regexp.MustCompile(`\]\(([^):]+)\)`) // Without a colon, so relative.
	headingLine  = regexp.MustCompile(`(?m)^#+ (.*)`)
	tableRow     = regexp.MustCompile(`(?m)^\|.*`)
	notForAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func manualPages(t *testing.T) []string {
	t.Helper()
	top, _ := filepath.Glob("../docs/*.md")
	pages, _ := filepath.Glob("../docs/*/*.md")
	if len(pages) == 0 {
		t.Fatal("the manual has no pages")
	}
	return append(pages, top...)
}

func proseOf(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(content), "")
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	t.Helper()
	for _, heading := range headingLine.FindAllStringSubmatch(proseOf(t, page), -1) {
		words := notForAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestManualsLinksResolve(t *testing.T) {
	for _, page := range append(manualPages(t), readme, "../CHANGELOG.md") {
		for _, link := range linkTarget.FindAllStringSubmatch(proseOf(t, page), -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, link[1])
			}
		}
	}
}

func TestReadmesTableNamesEveryPage(t *testing.T) {
	table := strings.Join(tableRow.FindAllString(proseOf(t, readme), -1), "\n")
	for _, page := range manualPages(t) {
		if link := "(" + strings.TrimPrefix(page, "../") + ")"; !strings.Contains(table, link) {
			t.Errorf("the README's table has no link %s", link)
		}
	}
}
