package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"roomgate/gateway/platform/text"
	"roomgate/gateway/platform/tomlfile"
)

// maxText bounds the files that are held in memory: the configuration's together, or any one other.
const maxText = 16 << 20

// configuration is a main file and its drop-ins, which need not be valid.
type configuration struct {
	sources  []tomlfile.Source
	settings []tomlfile.Setting
	// faults are why some could not be read.
	faults []error
}

func (p Program) readConfiguration(path string) (c configuration) {
	if path == "" {
		return c
	}
	dropIns, err := tomlfile.DropIns(path)
	if err != nil {
		c.faults = append(c.faults, err)
	}
	left := maxText
	for _, name := range append([]string{path}, dropIns...) {
		content, err := tomlfile.ReadUpTo(name, left+1)
		if err == nil && len(content) > left {
			err = fmt.Errorf("%s takes the configuration over %s", name, showSize(maxText))
		}
		if err != nil {
			c.faults = append(c.faults, err)
			continue
		}
		left -= len(content)
		c.add(p.Schema, tomlfile.Source{Name: name, Text: content})
	}
	return c
}

func (c *configuration) add(schema *tomlfile.Schema, source tomlfile.Source) {
	c.sources, c.settings = append(c.sources, source), append(c.settings, tomlfile.Survey(schema, source)...)
}

// closed returns the fault that another user would not have.
func (c configuration) closed() error {
	if i := slices.IndexFunc(c.faults, func(err error) bool { return errors.Is(err, fs.ErrPermission) }); i >= 0 {
		return c.faults[i]
	}
	return nil
}

func (c configuration) has(path string) bool {
	return slices.ContainsFunc(c.sources, func(s tomlfile.Source) bool { return s.Name == path })
}

// isKey also takes a key under a misspelled header.
func isKey(s tomlfile.Setting, key string) bool {
	return s.Text != "" && (s.Key == key || strings.HasSuffix(s.Key, "."+key))
}

// stateDir returns the folder that the files name, if any, and where they do.
func (c configuration) stateDir(configDir string) (string, tomlfile.Place) {
	if i := slices.IndexFunc(c.settings, func(s tomlfile.Setting) bool { return isKey(s, "state_dir") }); i >= 0 {
		return tomlfile.Resolve(configDir, c.settings[i].Text), c.settings[i].Place
	}
	return "", tomlfile.Place{}
}

var stateDirValue = regexp.MustCompile(`^.*?state_dir["']?[ \t]*=[ \t]*(` + quotedValue + `|[^\r\n#]*)`)

// setStateDir changes the value that names the folder, or else adds a drop-in.
func (c *configuration) setStateDir(table string, at Places) {
	_, place := c.stateDir("")
	i := slices.IndexFunc(c.sources, func(s tomlfile.Source) bool { return s.Name == place.File })
	if i < 0 {
		content := fmt.Appendf(nil, "[%s]\nstate_dir = %q\n", table, at.StateDir)
		c.sources = append(c.sources, tomlfile.Source{Name: filepath.Join(at.configDir(), "conf.d", "state_dir.toml"), Text: content})
		return
	}
	lines := strings.SplitAfterN(text.Decode(c.sources[i].Text), "\n", place.Line)
	rest := &lines[place.Line-1] // The value may go on over further lines.
	if found := stateDirValue.FindStringSubmatchIndex(*rest); found != nil {
		*rest = (*rest)[:found[2]] + strconv.Quote(at.StateDir) + (*rest)[found[3]:]
	}
	c.sources[i].Text = []byte(strings.Join(lines, ""))
}

// references takes any file for a secret that is not known to be public.
func (p Program) references(c configuration, at Places) (references []Reference) {
	for _, s := range c.settings {
		switch {
		case s.Text == "":
		case strings.HasSuffix(s.Key, "_file"):
			references = append(references, Reference{tomlfile.Resolve(at.configDir(), s.Text), !strings.HasSuffix(s.Key, "ca_file") && !strings.HasSuffix(s.Key, "cert_file")})
		case s.Table == "[report]" && s.Key == "bookings":
			pattern := tomlfile.Resolve(at.configDir(), s.Text)
			paths, _ := filepath.Glob(pattern) // A name that is no pattern may still be a file's.
			if _, err := os.Stat(pattern); err == nil {
				paths = []string{pattern}
			}
			for _, path := range paths {
				references = append(references, Reference{Path: path})
			}
		default:
			references = append(references, p.Refers(s, at)...)
		}
	}
	return references
}

// keysOf returns the path of each certificate's key.
func (c configuration) keysOf(configDir string) map[string]string {
	keys, certificates := map[string]string{}, map[string]string{}
	for _, s := range c.settings {
		if isKey(s, "cert_file") {
			certificates[s.Table] = tomlfile.Resolve(configDir, s.Text)
		}
	}
	for _, s := range c.settings {
		if isKey(s, "key_file") {
			keys[certificates[s.Table]] = tomlfile.Resolve(configDir, s.Text)
		}
	}
	return keys
}
