package config

import (
	"strings"

	"roomgate/gateway/model/record"
)

// names holds the ids that the tables of one section have taken.
type names struct {
	section string
	inOrder []string
	places  map[string]Place
	// incomplete is set when a reported mistake may have hidden an id.
	incomplete bool
}

// declare takes the id under key, and reports whether no table had it yet. An
// invalid id is taken too, so that references to it raise nothing more.
func (n *names) declare(t *table, key string, id record.ID) bool {
	if first, taken := n.places[string(id)]; taken {
		t.Reject(key, "%q already names the %s at %s; give each its own", id, n.section, first.position())
	} else if id != "" {
		n.add(string(id), t.placeOf(key))
		return true
	}
	n.incomplete = true
	return false
}

func (n *names) add(id string, at Place) {
	if n.places == nil {
		n.places = map[string]Place{}
	}
	n.places[id] = at
	n.inOrder = append(n.inOrder, id)
}

// keepFirst forgets all but so many ids.
func (n *names) keepFirst(count int) {
	for _, id := range n.inOrder[count:] {
		delete(n.places, id)
	}
	n.inOrder = n.inOrder[:count]
}

// resolve reports whether the id under key is declared, and rejects it if not.
func (n *names) resolve(t *table, key, id string) bool {
	if _, known := n.places[id]; known {
		return true
	}
	if !n.incomplete && t.sound(key) && !t.report.full() {
		header := "[[" + n.section + "]]"
		if n.section == "profile" {
			header = "[profile.NAME]"
		}
		fix := "add a " + header + " table for it"
		if t.report.used.compared < maxCompared {
			t.report.used.compared += len(n.inOrder)
			fix = choose(id, n.inOrder, fix)
		}
		t.Reject(key, "there is no %s %q; %s", n.section, id, fix)
	}
	return false
}

// id reads an id. Without a fallback, the key is required.
func (t *table) id(key string, fallback record.ID) record.ID {
	id := record.ID(t.word(key, string(fallback)))
	switch {
	case id.Valid():
	case !t.Has(key):
		t.Reject(key, `is missing; add a line such as %s = "lab-1"`, key)
	default:
		t.Reject(key, "%.70q %s", id, idRule(string(id)))
	}
	return id
}

// idRule says what is wrong with an invalid id or quantity name.
func idRule(text string) string {
	rule := `is not a valid name; use 1 to 64 ASCII letters, digits, "-" and "_"`
	if fixed := makeValid(text, record.MaxIDLength); fixed != "" {
		rule += `, such as "` + fixed + `"`
	}
	return rule
}

// makeValid replaces what an id may not hold with "-".
func makeValid(text string, most int) string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return !record.ID(r).Valid() })
	valid := strings.Join(parts, "-")
	return valid[:min(len(valid), most)]
}
