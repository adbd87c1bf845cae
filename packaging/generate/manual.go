package main

import (
	"path/filepath"
	"strings"
)

// writeManual writes a page for the program and for each of its commands, and
// their completion.
func writeManual(program string, to share) error {
	name := filepath.Base(program)
	top, err := readHelp(program, name)
	if err != nil {
		return err
	}
	for _, h := range append([]help{top}, top.commands...) {
		if err := to.writePage(pageOfHelp(h, name)); err != nil {
			return err
		}
	}
	return to.write("bash-completion/completions/"+name, completion(top))
}

func pageOfHelp(h help, program string) *page {
	name := strings.ReplaceAll(h.words, " ", "-")
	p := newPage(name, 1, h.summary())
	p.heading("Synopsis")
	p.verbatim(h.lines("Usage"))
	p.heading("Description")
	for _, paragraph := range h.paragraphs {
		if strings.Contains(paragraph, "\n ") {
			p.verbatim(strings.Split(paragraph, "\n"))
		} else {
			p.paragraph(escape(strings.ReplaceAll(paragraph, "\n", " ")))
		}
	}
	for _, b := range h.blocks {
		addBlock(p, h, b)
	}
	p.heading("Exit status")
	p.paragraph("0 for success, 1 for a failure, and 2 for wrong usage or a bad configuration.")
	p.heading("See also")
	var related []string
	if name != "roomgate" {
		related = append(related, reference("roomgate", 1))
	}
	if program == "roomgate" {
		related = append(related, configurationPage.reference(), servicePage.reference())
	}
	p.paragraph(strings.Join(append(related, escape("/usr/share/doc/"+program+"/")), ", "))
	return p
}

func addBlock(p *page, h help, b block) {
	switch b.title {
	case "Usage":
	case "Commands":
		p.heading(b.title)
		for _, e := range h.entries(b.title) {
			p.item(bold(escape(e.name)), escape(e.meaning)+". See "+reference(p.name+"-"+e.name, 1)+".")
		}
	case "Flags":
		p.heading("Options")
		for _, e := range h.entries(b.title) {
			p.item(bold(escape(e.name))+` \fI`+escape(e.value)+`\fR`, escape(e.meaning))
		}
	default:
		p.heading(b.title)
		p.verbatim(b.lines)
	}
}
