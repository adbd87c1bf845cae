package tomlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Finish reports the keys that nothing asked for, and the missing ones that no
// typo accounts for. It returns the keys that were probably meant.
func (t *Table) Finish() (meant []string) { return t.finishKeys(t.Keys()) }

// FinishTypos is Finish for a table whose other keys are not known: it reports
// only the likely typos of those that were asked for.
func (t *Table) FinishTypos(reportMissing bool) {
	if !reportMissing {
		t.lacking = nil
	}
	t.finishKeys(slices.DeleteFunc(t.Keys(), func(key string) bool {
		guess := Nearest(key, t.asked)
		return (guess == "" || t.Has(guess)) && t.absentSynonym(key) == ""
	}))
}

// ReportMissing reports the missing keys that have been rejected since Finish.
func (t *Table) ReportMissing() { t.reportLacking(nil) }

func (t *Table) finishKeys(keys []string) (meant []string) {
	t.finished = true
	for _, key := range keys {
		if slices.Contains(t.asked, key) || t.file.Full() {
			continue
		}
		fix, guess := t.adviseOn(key)
		if n := t.fields[key]; !n.faulted {
			t.file.Reject(n.at, "%s", fix)
			n.faulted = true
		} else {
			t.file.repeats++
		}
		if guess != "" {
			meant = append(meant, guess)
		}
	}
	t.reportLacking(meant)
	return meant
}

func (t *Table) reportLacking(meant []string) {
	for _, l := range t.lacking {
		// "port is missing; give port or host" follows from a bad host.
		words := strings.FieldsFunc(l.message, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') })
		explained := slices.ContainsFunc(append(words, l.key), func(word string) bool {
			return slices.Contains(meant, word) || t.fields[word] != nil && t.fields[word].faulted
		})
		if !explained {
			t.file.Reject(t.at.below(l.key), "%s", l.message)
		}
	}
	t.lacking = nil
}

// adviseOn returns the message for an unknown key, and the key likely meant.
func (t *Table) adviseOn(key string) (message, guess string) {
	atTop, what := t.at.Table == "", "unknown key"
	if kind := t.fields[key].kind; atTop && (kind == tableKind || kind == listKind) {
		what = "unknown table"
	}
	synonym := t.absentSynonym(key)
	guess = cmp.Or(Nearest(key, t.asked), synonym)
	if home := t.file.schema.homeOf(key); home != "" && synonym == "" && (guess == "" || Distance(key, guess, 2) > 1) {
		return fmt.Sprintf("%s here; it belongs in %s", what, home), ""
	}
	if guess != "" {
		return fmt.Sprintf("%s; did you mean %q?", what, guess), guess
	}
	if atTop && what == "unknown key" {
		return "stands before any table; move it below a header such as " + t.file.schema.Sections[0].header(), ""
	}
	return fmt.Sprintf("%s; remove it or use one of: %s", what, strings.Join(slices.Sorted(slices.Values(t.asked)), ", ")), ""
}

// synonyms are what other programs call our keys.
var synonyms = map[string][]string{
	"name": {"id"}, "id": {"name"}, "type": {"driver"}, "user": {"username"},
	"url": {"broker", "brokers"}, "urls": {"brokers"}, "server": {"broker", "brokers"}, "servers": {"broker", "brokers"},
}

func (t *Table) absentSynonym(key string) string {
	for _, ours := range synonyms[key] {
		if slices.Contains(t.asked, ours) && t.fields[ours] == nil {
			return ours
		}
	}
	return ""
}

// Suggest ends a message on an unknown name with the nearest known one, or a list.
func Suggest[Name ~string](name string, names []Name, ifNone string) string {
	known := make([]string, len(names))
	for i, n := range names {
		known[i] = string(n)
	}
	const mostListed, longestList = 16, 200
	switch guess := Nearest(name, known); {
	case guess != "":
		return fmt.Sprintf("did you mean %q?", guess)
	case len(known) == 0 || len(known) > mostListed:
		return ifNone
	}
	if list := strings.Join(known, ", "); len(list) <= longestList {
		return "use one of: " + list
	}
	return ifNone
}

// Nearest returns the candidate that name is likely a typo of, or "".
func Nearest(name string, candidates []string) string {
	best, least := "", min(max(len(name)/3, 1), 3)+1
	if name == "" || len(name) > 100 {
		return ""
	}
	name = strings.ToLower(name)
	for _, candidate := range candidates {
		if gap := len(name) - len(candidate); max(gap, -gap) >= least {
			continue
		}
		if d := Distance(name, strings.ToLower(candidate), least); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// Distance counts the insertions, deletions, changes and swaps from a to b, up
// to limit. It takes time in proportion to their length, and 4 to the limit.
func Distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if gap := max(len(a)-len(b), len(b)-len(a)); a == "" || b == "" || max(gap, 1) >= limit {
		return min(max(len(a), len(b)), limit)
	}
	rest := min(Distance(a[1:], b[1:], limit-1), Distance(a[1:], b, limit-1), Distance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, Distance(a[2:], b[2:], limit-1))
	}
	return rest + 1
}
