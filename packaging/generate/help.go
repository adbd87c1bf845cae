package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// help is what a program or one of its commands prints for --help: paragraphs,
// then blocks such as "Usage:" whose lines are indented.
type help struct {
	// words are how it is called, such as "roomgate replay".
	words      string
	paragraphs []string
	blocks     []block
	commands   []help
}

type block struct {
	title string
	lines []string
}

// entry is a line of "Flags:" or "Commands:".
type entry struct{ name, value, meaning string }

var blockTitle = regexp.MustCompile(`^[A-Z][A-Za-z ]*:$`)

// readHelp asks the program, and then each command that it lists.
func readHelp(program, name string) (help, error) {
	text, err := outputOf(program, "--help")
	if err != nil {
		return help{}, err
	}
	top, err := parseHelp(name, text)
	if err != nil {
		return help{}, err
	}
	for _, e := range top.entries("Commands") {
		if text, err = outputOf(program, e.name, "--help"); err != nil {
			return help{}, err
		}
		command, err := parseHelp(name+" "+e.name, text)
		if err != nil {
			return help{}, err
		}
		top.commands = append(top.commands, command)
	}
	return top, nil
}

func parseHelp(words, text string) (help, error) {
	h := help{words: words}
	for part := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		lines := strings.Split(part, "\n")
		switch {
		case blockTitle.MatchString(lines[0]):
			h.blocks = append(h.blocks, block{strings.TrimSuffix(lines[0], ":"), unindent(lines[1:])})
		case len(h.blocks) == 0:
			h.paragraphs = append(h.paragraphs, part)
		}
	}
	if len(h.paragraphs) == 0 || len(h.lines("Usage")) == 0 {
		return help{}, fmt.Errorf("`%s --help` must print a summary and then a block \"Usage:\"", words)
	}
	return h, nil
}

func unindent(lines []string) []string {
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, "  ")
	}
	return lines
}

func (h help) lines(title string) []string {
	if i := slices.IndexFunc(h.blocks, func(b block) bool { return b.title == title }); i >= 0 {
		return h.blocks[i].lines
	}
	return nil
}

// entries takes a line that is indented further as the rest of the one before.
func (h help) entries(title string) (entries []entry) {
	for _, line := range h.lines(title) {
		if strings.HasPrefix(line, " ") && len(entries) > 0 {
			entries[len(entries)-1].meaning += " " + strings.TrimSpace(line)
			continue
		}
		synopsis, meaning, _ := strings.Cut(line, "  ")
		name, value, _ := strings.Cut(synopsis, " ")
		entries = append(entries, entry{name, value, strings.TrimSpace(meaning)})
	}
	return entries
}

// summary is the first paragraph as whatis wants it.
func (h help) summary() string {
	text := strings.TrimPrefix(strings.Join(strings.Fields(h.paragraphs[0]), " "), h.words+" ")
	return strings.ToLower(text[:1]) + strings.TrimSuffix(text[1:], ".")
}
