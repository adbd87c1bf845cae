package tomlfile

import (
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

const (
	maxName = 64
	inName  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
)

var notInName = regexp.MustCompile(`[^\w-]+`)

// IsName reports whether text can be a level of any broker's topics, and a
// TOML key without quotes.
func IsName(text string) bool {
	return text != "" && len(text) <= maxName && strings.Trim(text, inName) == ""
}

// MakeName replaces what a name may not hold with "-".
func MakeName(text string, most int) string {
	name := strings.Trim(notInName.ReplaceAllString(text, "-"), "-")
	return name[:min(len(name), most)]
}

// NameRule says what is wrong with text that is no name.
func NameRule(text string) string {
	rule := `is not a valid name; use 1 to 64 ASCII letters, digits, "-" and "_"`
	if fixed := MakeName(text, maxName); fixed != "" {
		rule += `, such as "` + fixed + `"`
	}
	return rule
}

// Name reads a name. Without a fallback, the key is required.
func Name[N ~string](t *Table, key string, fallback N) N {
	name := t.Word(key, string(fallback))
	switch {
	case IsName(name):
	case !t.Has(key):
		t.Reject(key, `is missing; add a line such as %s = "lab-1"`, key)
	default:
		t.Reject(key, "%.70q %s", name, NameRule(name))
	}
	return N(name)
}

// Path reads a file's name, relative to the main file's folder. It is empty
// when the key is absent or wrong.
func (t *Table) Path(key string) string { return t.PathIn(t.file.Folder, key) }

// PathIn is Path for a name that is relative to another folder.
func (t *Table) PathIn(folder, key string) string {
	name := t.String(key, "")
	switch {
	case !t.Valid(key):
	case name == "":
		t.Reject(key, "is empty; give a path or remove the line")
	case strings.ContainsFunc(name, unicode.IsControl) || strings.Contains(name, `\`):
		t.Reject(key, "holds a backslash, as a Windows path does; give the path on the gateway, with /")
	case strings.HasPrefix(name, "~/"):
		t.Reject(key, "starts with ~, which only a shell expands; give the full path")
	default:
		return Resolve(folder, name)
	}
	return ""
}

// Resolve returns the file that a path in the configuration means, if it is relative to folder.
func Resolve(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}
