package config

import (
	"fmt"
	"slices"
	"strings"
)

// homes says where a key belongs, for one that is found elsewhere.
var homes = []struct{ table, keys string }{
	{"[gateway]", "state_dir timezone trust_clock history quota allow_commands"},
	{"[http]", "listen"},
	{"[ordering] or a [[room]]", "interval timeout"},
	{"[ordering]", "buffer revise_for silent_after max_ahead max_age"},
	{"an [[ingest]]", "broker"},
	{"an [[uplink]]", "brokers prefix topology encoding confirm"},
	{"an [[ingest]] or [[uplink]]", "username password_file ca_file cert_file key_file client_id"},
	{"a [[room]]", "building floor volume model"},
	{"a [[sensor]]", "driver warmup hold read"},
	{"a sensor's read.<quantity>", "from scale offset unit min max"},
}

// finish reports the keys that nothing asked for, and the missing ones that no
// typo accounts for. It returns the keys that were probably meant.
func (t *table) finish() (meant []string) { return t.finishKeys(t.keys()) }

// finishKeys is finish for only some of the table's keys.
func (t *table) finishKeys(keys []string) (meant []string) {
	for _, key := range keys {
		if slices.Contains(t.asked, key) || t.report.full() {
			continue
		}
		fix, guess := t.adviseOn(key)
		if n := t.fields[key]; !n.faulted {
			t.report.problem(n.at, "%s", fix)
			n.faulted = true
		} else {
			t.report.repeats++
		}
		if guess != "" {
			meant = append(meant, guess)
		}
	}
	t.reportLacking(meant)
	return meant
}

func (t *table) reportLacking(meant []string) {
	for _, l := range t.lacking {
		// "port is missing; give port or host" follows from a bad host.
		words := strings.FieldsFunc(l.message, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') })
		explained := slices.ContainsFunc(append(words, l.key), func(word string) bool {
			return slices.Contains(meant, word) || t.fields[word] != nil && t.fields[word].faulted
		})
		if !explained {
			t.report.problem(t.at.below(l.key), "%s", l.message)
		}
	}
	t.lacking = nil
}

// adviseOn returns the message for an unknown key, and the key likely meant.
func (t *table) adviseOn(key string) (message, guess string) {
	atTop, what := t.at.Table == "", "unknown key"
	if atTop && t.fields[key].kind == tableKind {
		what = "unknown table"
	}
	guess = nearest(key, t.asked)
	if guess == "" {
		guess = t.absentSynonym(key)
	}
	if home := homeOf(key); home != "" && (guess == "" || distance(key, guess, 2) > 1) {
		return fmt.Sprintf("%s here; it belongs in %s", what, home), ""
	}
	if guess != "" {
		return fmt.Sprintf("%s; did you mean %q?", what, guess), guess
	}
	if atTop && what == "unknown key" {
		return "stands before any table; move it below a header such as [gateway]", ""
	}
	return fmt.Sprintf("%s; remove it or use one of: %s", what, strings.Join(slices.Sorted(slices.Values(t.asked)), ", ")), ""
}

// synonyms are what other programs call our keys.
var synonyms = map[string][]string{
	"name": {"id"}, "id": {"name"}, "type": {"driver"}, "user": {"username"},
	"url": {"broker", "brokers"}, "urls": {"brokers"}, "server": {"broker", "brokers"}, "servers": {"broker", "brokers"},
}

func (t *table) absentSynonym(key string) string {
	for _, ours := range synonyms[key] {
		if slices.Contains(t.asked, ours) && t.fields[ours] == nil {
			return ours
		}
	}
	return ""
}

func homeOf(key string) string {
	for _, home := range homes {
		if slices.Contains(strings.Fields(home.keys), key) {
			return home.table
		}
	}
	return ""
}

// choose ends a message on an unknown name with the nearest known one, or a list.
func choose(name string, known []string, ifNone string) string {
	const mostListed, longestList = 16, 200
	switch guess := nearest(name, known); {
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

// nearest returns the candidate that name is likely a typo of, or "".
func nearest(name string, candidates []string) string {
	best, least := "", min(max(len(name)/3, 1), 3)+1
	if name == "" || len(name) > 100 {
		return ""
	}
	name = strings.ToLower(name)
	for _, candidate := range candidates {
		if gap := len(name) - len(candidate); max(gap, -gap) >= least {
			continue
		}
		if d := distance(name, strings.ToLower(candidate), least); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps from a to b, up
// to limit. It takes time in proportion to their length, and 4 to the limit.
func distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if gap := max(len(a)-len(b), len(b)-len(a)); a == "" || b == "" || max(gap, 1) >= limit {
		return min(max(len(a), len(b)), limit)
	}
	rest := min(distance(a[1:], b[1:], limit-1), distance(a[1:], b, limit-1), distance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, distance(a[2:], b[2:], limit-1))
	}
	return rest + 1
}
