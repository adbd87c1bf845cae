package main

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// page is a man page under construction.
type page struct {
	strings.Builder
	name    string
	section int
}

func newPage(name string, section int, summary string) *page {
	p := &page{name: name, section: section}
	fmt.Fprintf(p, ".TH %s %d %s roomgate\n", strings.ToUpper(name), section, buildTime().Format(time.DateOnly))
	// A key or a path must not be hyphenated or spread out.
	p.line(".nh\n.ad l")
	p.heading("Name")
	p.line(escape(name) + ` \- ` + escape(summary))
	return p
}

// reference is how one page names another.
func reference(name string, section int) string {
	return fmt.Sprintf("%s(%d)", bold(escape(name)), section)
}

// The methods below take roff, except for heading and verbatim.

func (p *page) line(roff string) { p.WriteString(roff + "\n") }

// text keeps a leading full stop from being read as a request.
func (p *page) text(roff string) { p.line(`\&` + roff) }

func (p *page) heading(title string) { p.line(".SH " + escape(strings.ToUpper(title))) }

func (p *page) paragraph(roff string) {
	p.line(".PP")
	p.text(roff)
}

func (p *page) item(term, meaning string) {
	p.line(".TP")
	p.text(term)
	p.text(meaning)
}

func (p *page) verbatim(lines []string) {
	p.line(".PP\n.RS 2\n.nf")
	for _, line := range lines {
		p.text(escape(line))
	}
	p.line(".fi\n.RE")
}

func bold(roff string) string { return `\fB` + roff + `\fR` }

// glyphs are those that roff would read as markup or print as typography, so
// that an example could not be pasted.
var glyphs = map[rune]string{
	'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '^': `\(ha`, '~': `\(ti`,
}

func escape(text string) string {
	var roff strings.Builder
	for _, r := range text {
		switch {
		case glyphs[r] != "":
			roff.WriteString(glyphs[r])
		case r > unicode.MaxASCII:
			fmt.Fprintf(&roff, `\[u%04X]`, r)
		default:
			roff.WriteRune(r)
		}
	}
	return roff.String()
}
