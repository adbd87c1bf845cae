package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// converter turns the Markdown that docs/ uses into a man page: headings,
// paragraphs, flat lists, fenced code and tables.
type converter struct {
	*page
	topics []topic
}

var (
	listMarker = regexp.MustCompile(`^(?:[-*]|(\d+\.)) +`)
	// span matches code, bold text, emphasis or a link, in this order of groups.
	span = regexp.MustCompile("`([^`]+)`" + `|\*\*(.+?)\*\*|\*(\w[^*]*)\*|!?\[((?:` + "`[^`]*`" + `|[^\]])+)\]\(([^)]+)\)`)
)

func pageOfMarkdown(t topic, markdown string, topics []topic) *page {
	lines := strings.Split(markdown, "\n")
	title := strings.TrimPrefix(lines[0], "# ")
	c := converter{newPage(t.name, t.section, cmp.Or(t.summary, title+" in roomgate's configuration")), topics}
	c.heading("Description")
	for lines = lines[1:]; len(lines) > 0; {
		lines = lines[c.convertBlock(lines):]
	}
	related := []string{reference("roomgate", 1)}
	for _, other := range topics {
		if other != t {
			related = append(related, other.reference())
		}
	}
	c.heading("See also")
	c.paragraph(strings.Join(related, ", "))
	return c.page
}

// convertBlock returns how many lines it has used.
func (c converter) convertBlock(lines []string) int {
	first := strings.TrimSpace(lines[0])
	switch {
	case first == "":
		return 1
	case isFence(first):
		end := endOfBlock(lines, isFence)
		c.verbatim(lines[1:end])
		return min(end+1, len(lines))
	case strings.HasPrefix(first, "## "):
		c.line(".SH " + c.inline(upperOutsideCode(first[3:])))
		return 1
	case strings.HasPrefix(first, "##"):
		c.line(".SS " + c.inline(strings.TrimLeft(first, "# ")))
		return 1
	case isRow(first):
		end := endOfBlock(lines, func(line string) bool { return !isRow(line) })
		c.table(lines[:end])
		return end
	}
	end := endOfBlock(lines, func(line string) bool {
		return line == "" || isFence(line) || isRow(line) || listMarker.MatchString(line)
	})
	c.prose(strings.Join(strings.Fields(strings.Join(lines[:end], " ")), " "))
	return end
}

func isFence(line string) bool { return strings.HasPrefix(line, "```") }

func isRow(line string) bool { return strings.HasPrefix(line, "|") }

// endOfBlock returns the index of the first later line that ends it.
func endOfBlock(lines []string, ends func(line string) bool) int {
	end := 1
	for end < len(lines) && !ends(strings.TrimSpace(lines[end])) {
		end++
	}
	return end
}

func upperOutsideCode(title string) string {
	parts := strings.Split(title, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ToUpper(parts[i])
	}
	return strings.Join(parts, "`")
}

func (c converter) prose(text string) {
	marker := listMarker.FindStringSubmatch(text)
	if marker == nil {
		c.paragraph(c.inline(text))
		return
	}
	c.line(".IP " + cmp.Or(marker[1], `\(bu`) + " 3")
	c.text(c.inline(text[len(marker[0]):]))
}

// table gives each row a paragraph, as sentences in columns do not fit a terminal.
func (c converter) table(rows []string) {
	header := cells(rows[0])
	for _, row := range rows[min(2, len(rows)):] {
		var details []string
		row := cells(row)
		for i, cell := range row[1:] {
			switch {
			case cell == "":
			case i+1 >= len(header) || header[i+1] == "" || header[i+1] == "Meaning":
				details = slices.Insert(details, 0, c.inline(cell))
			default:
				details = append(details, c.inline(header[i+1]+": "+cell))
			}
		}
		c.item(c.inline(row[0]), strings.Join(details, "\n.br\n\\&"))
	}
}

func cells(row string) []string {
	const escapedBar = "\x00"
	row = strings.ReplaceAll(strings.TrimSpace(row), `\|`, escapedBar)
	cells := strings.Split(strings.TrimSuffix(row[1:], "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), escapedBar, "|")
	}
	return cells
}

func (c converter) inline(text string) string {
	at := span.FindStringIndex(text)
	if at == nil {
		return escape(text)
	}
	var roff string
	switch group := span.FindStringSubmatch(text); {
	case group[1] != "":
		roff = bold(escape(group[1]))
	case group[2] != "":
		roff = bold(c.inline(group[2]))
	case group[3] != "":
		roff = `\fI` + c.inline(group[3]) + `\fR`
	default:
		roff = c.link(group[4], group[5])
	}
	return escape(text[:at[0]]) + roff + c.inline(text[at[1]:])
}

// link names a man page where there is one, and else the installed file.
func (c converter) link(label, target string) string {
	file, _, _ := strings.Cut(target, "#")
	where := escape("/usr/share/doc/roomgate/" + file)
	if i := slices.IndexFunc(c.topics, func(t topic) bool { return t.file == file }); i >= 0 {
		where = c.topics[i].reference()
	} else if strings.Contains(target, "://") {
		// A long address may be broken after any slash.
		where = strings.ReplaceAll(escape(target), "/", `/\:`)
	} else if !strings.HasSuffix(file, ".md") {
		return c.inline(label)
	}
	if label == file {
		return where
	}
	return c.inline(label) + " (" + where + ")"
}
