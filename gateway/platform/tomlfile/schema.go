package tomlfile

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Schema is the tables that a program's files may hold. Their keys are those
// that the program asks for.
type Schema struct {
	Sections []Section
	// Read asks for every key. It is given a blank file, to learn where a
	// misplaced key belongs.
	Read func(*File)

	surveying bool
	once      sync.Once
	homes     map[string][]string
}

// Section is a name at the top of a file.
type Section struct {
	Name string
	Form Form
	// NameKey names one of several tables in a message.
	NameKey string
	// Blank is what its table needs in a blank file, for the keys of tables within it.
	Blank string
}

// Form is how a section is written.
type Form int

// The forms.
const (
	Single Form = iota + 1 // [section]
	Listed                 // [[section]]
	Named                  // [section.NAME]
)

// section returns the zero value for an unknown name.
func (s *Schema) section(name string) Section {
	if i := slices.IndexFunc(s.Sections, func(section Section) bool { return section.Name == name }); i >= 0 {
		return s.Sections[i]
	}
	return Section{}
}

func (s Section) header() string {
	if s.Form == Listed {
		return "[[" + s.Name + "]]"
	}
	return "[" + s.Name + "]"
}

// nameTables fills in the table and key of every place in a file.
func (s *Schema) nameTables(root *node) {
	for key, n := range root.fields {
		n.name("", Place{}.below(key).Key)
		switch section := s.section(key); {
		case section.Form == Named:
			for name, table := range n.fields {
				table.name(fmt.Sprintf("%s %.70q", key, name), "")
			}
		case section.Form == Single && n.kind == tableKind:
			n.name(section.header(), "")
		case section.Form == Listed:
			for _, item := range n.items {
				title := section.header()
				if name := item.fields[section.NameKey]; name != nil && name.text != "" {
					title = fmt.Sprintf("%s %.70q", key, name.text)
				}
				item.name(title, "")
			}
		}
	}
}

// homeOf says where a key belongs, unless that is nowhere or nearly anywhere.
func (s *Schema) homeOf(key string) string {
	const most = 3
	if s.surveying {
		return ""
	}
	s.once.Do(s.survey)
	if len(s.homes[key]) > most {
		return ""
	}
	return strings.Join(s.homes[key], " or ")
}

func (s *Schema) survey() {
	var blank []byte
	for _, section := range s.Sections {
		blank = fmt.Appendf(blank, "%s\n%s\n", section.header(), section.Blank)
	}
	f, _ := Parse(&Schema{Sections: s.Sections, surveying: true}, Source{Text: blank}) // It is within every limit.
	s.Read(f)
	s.homes = map[string][]string{}
	for _, t := range f.opened {
		home := t.at.Table
		if t.at.Key != "" {
			home = fmt.Sprintf("a %s's %s", strings.Trim(home, "[]"), t.at.Key)
		}
		for _, key := range t.asked {
			s.homes[key] = append(s.homes[key], home)
		}
	}
}
