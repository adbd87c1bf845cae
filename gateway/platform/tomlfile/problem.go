package tomlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// maxProblems bounds the report on a file that is no configuration at all.
	maxProblems = 500
	// maxRepeats bounds how often the same problems are found again.
	maxRepeats = 100_000
	// maxQuote is how many characters of a key or value a problem quotes.
	maxQuote = 70
	// maxMessage is beyond any message that does not quote more than that.
	maxMessage = 700
)

// Place is a key in a configuration file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	// Table is the table's name for a person, such as `sensor "lab-co2"`.
	Table string `json:"table,omitempty"`
	Key   string `json:"key,omitempty"`
}

// Problem is one thing that is wrong with a configuration.
type Problem struct {
	Place
	// Message gives the cause and the fix.
	Message string `json:"message"`
}

// Problem returns a problem at p. Each %q quotes a line's worth at most, and a
// message that is still too long keeps its start and its end, with the fix.
func (p Place) Problem(format string, args ...any) Problem {
	message := fmt.Sprintf(strings.ReplaceAll(format, "%q", "%.70q"), args...)
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxQuote]+"…"+message[len(message)-2*maxQuote:], "")
	}
	return Problem{p, message}
}

// String returns one line, without the parts of the place that are unknown.
func (p Problem) String() string {
	parts := slices.DeleteFunc([]string{p.Position(), p.Table, p.Key, p.Message}, func(s string) bool { return s == "" })
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(parts, ": "))
}

// Position returns "file:line".
func (p Place) Position() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// below returns the place of a key in the table at p, as far as it fits a line.
func (p Place) below(key string) Place {
	if len(p.Key) > maxQuote {
		return p
	}
	if len(key) > maxQuote {
		key = strings.ToValidUTF8(key[:maxQuote], "") + "…"
	}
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

// report collects what is wrong with the files.
type report struct {
	// files are in the order that they were read.
	files    []string
	problems Problems
	warnings []Problem
	// Every table of a profile finds the profile's faults. seen drops those
	// repeats, and repeats counts them.
	seen    map[Problem]bool
	repeats int
	// values counts towards maxValues.
	values int
	// refused is set by a problem after which nothing more is read.
	refused bool
}

// Reject reports a problem.
func (r *report) Reject(at Place, format string, args ...any) {
	if r.Full() {
		return
	}
	if p := at.Problem(format, args...); r.isNew(p) {
		r.problems = append(r.problems, p)
	} else {
		r.repeats++
	}
}

// Refuse is Reject for a problem after which nothing more should be read.
func (r *report) Refuse(at Place, format string, args ...any) {
	r.Reject(at, format, args...)
	r.refused = true
}

// Warn notes something that does not stop the program.
func (r *report) Warn(at Place, format string, args ...any) {
	if len(r.warnings) >= maxProblems {
		return
	}
	if p := at.Problem(format, args...); r.isNew(p) {
		r.warnings = append(r.warnings, p)
	}
}

func (r *report) isNew(p Problem) bool {
	if r.seen == nil {
		r.seen = map[Problem]bool{}
	}
	seen := r.seen[p]
	r.seen[p] = true
	return !seen
}

// Full reports whether there is no use in reading on.
func (r *report) Full() bool {
	return r.refused || len(r.problems) >= maxProblems || r.repeats >= maxRepeats
}

func (r *report) inFileOrder(list []Problem) []Problem {
	slices.SortStableFunc(list, func(a, b Problem) int {
		return cmp.Or(slices.Index(r.files, a.File)-slices.Index(r.files, b.File), a.Line-b.Line)
	})
	return list
}

// Warnings returns them in the order of the files.
func (r *report) Warnings() []Problem { return r.inFileOrder(r.warnings) }

// Err returns the [Problems] so far, or nil.
func (r *report) Err() error {
	if len(r.problems) == 0 {
		return nil
	}
	problems := Problems(r.inFileOrder(r.problems))
	if r.Full() && !r.refused {
		last := Place{File: problems[len(problems)-1].File}
		problems = append(problems, Problem{last, fmt.Sprintf("stopped after %d problems; fix these and check again", len(problems))})
	}
	return problems
}
