package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxProblems bounds the report on a file that is no configuration at all.
const maxProblems = 500

// Place is a key in a configuration file.
type Place struct {
	File string
	Line int
	// Table is the table's name for a person, such as `sensor "lab-co2"`.
	Table string
	Key   string
}

// Problem is one thing that is wrong with a configuration.
type Problem struct {
	Place
	// Message gives the cause and the fix.
	Message string
}

// String returns one line, without the parts of the place that are unknown.
func (p Problem) String() string {
	parts := slices.DeleteFunc([]string{p.position(), p.Table, p.Key, p.Message}, func(s string) bool { return s == "" })
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(parts, ": "))
}

// position returns "file:line".
func (p Place) position() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// below returns the place of a key in the table at p.
func (p Place) below(key string) Place {
	if p.Key != "" {
		key = p.Key + "." + key
	}
	p.Key = key
	return p
}

// Problems is the error for a bad configuration: all that is wrong with it,
// in file order.
type Problems []Problem

// Error returns one problem a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// report collects what the loader finds.
type report struct {
	// files are in the order that they were read.
	files    []string
	problems Problems
	warnings []Problem
}

func (r *report) problem(at Place, format string, args ...any) {
	if !r.full() {
		r.problems = appendNew(r.problems, Problem{at, fmt.Sprintf(format, args...)})
	}
}

func (r *report) warn(at Place, format string, args ...any) {
	if len(r.warnings) < maxProblems {
		r.warnings = appendNew(r.warnings, Problem{at, fmt.Sprintf(format, args...)})
	}
}

func (r *report) full() bool { return len(r.problems) >= maxProblems }

// appendNew drops repeats: every sensor of a profile finds the profile's faults.
func appendNew(list []Problem, p Problem) []Problem {
	if slices.Contains(list, p) {
		return list
	}
	return append(list, p)
}

func (r *report) inFileOrder(list []Problem) []Problem {
	slices.SortStableFunc(list, func(a, b Problem) int {
		return cmp.Or(slices.Index(r.files, a.File)-slices.Index(r.files, b.File), a.Line-b.Line)
	})
	return list
}

// err returns the Problems, or nil.
func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	problems := Problems(r.inFileOrder(r.problems))
	if r.full() {
		last := Place{File: problems[len(problems)-1].File}
		problems = append(problems, Problem{last, fmt.Sprintf("stopped after %d problems; fix these and check again", maxProblems)})
	}
	return problems
}
