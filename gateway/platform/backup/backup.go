// Package backup saves a program's state folder and configuration in one zip
// file, and puts them back, on this machine or another.
//
// A backup holds what a power cut at one instant would have left, whether or not
// the daemon runs. It needs neither a valid configuration nor an intact store.
// A restore writes only into the state folder and the configuration's folder,
// deletes nothing, and keeps the daemon from starting until it is complete.
package backup

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/service"
	"roomgate/gateway/platform/tomlfile"
)

// Program is what a backup needs to know of the gateway or the fog.
type Program struct {
	// Name is also that of its service, and after "_" of that one's user.
	Name, Version string
	// Packaged is where its package puts things.
	Packaged Places
	Schema   *tomlfile.Schema
	// Databases are the files that its daemon locks, and changes in place. The first always exists.
	Databases []string
	// MaxDatabase is the size of the largest that this system can open.
	MaxDatabase int64
	// Patterns match its other entries, in a state folder that it shares.
	Patterns []string
	// Quoting are files of JSON in the state folder that may quote the configuration.
	Quoting []string
	// Refers returns the files that a setting names, unless its key ends in "_file".
	Refers func(tomlfile.Setting, Places) []Reference
	// Identity returns nil if the configuration itself gives the name.
	Identity func(Places, []tomlfile.Setting) *Identity
	// Prepare sees a backup's state before it replaces the present folder's, and
	// may change or refuse it.
	Prepare func(restored, present string) (warnings []string, err error)
	// Advice is what to do after a restore of a backup from that time.
	Advice func(taken time.Time) string
}

// Places are a program's main configuration file, if it has one, and its state folder.
type Places struct{ Config, StateDir string }

// Reference is a file that the configuration names.
type Reference struct {
	Path   string
	Secret bool
}

// The folders of a backup. Outside holds files under their absolute paths.
const (
	stateFolder   = "state"
	configFolder  = "config"
	outsideFolder = "outside"
)

func (at Places) absolute() (_ Places, err error) {
	for _, path := range []*string{&at.Config, &at.StateDir} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return at, err
}

func (at Places) configDir() string {
	if at.Config == "" {
		return ""
	}
	return filepath.Dir(at.Config)
}

// name returns what a file is called in a backup. Of two folders, the inner one counts.
func (at Places) name(path string) string {
	inConfig, isInConfig := within(at.configDir(), path)
	inState, isInState := within(at.StateDir, path)
	switch {
	case isInConfig && (!isInState || len(inConfig) <= len(inState)):
		return filepath.Join(configFolder, inConfig)
	case isInState:
		return filepath.Join(stateFolder, inState)
	}
	return filepath.Join(outsideFolder, path)
}

// path undoes name.
func (at Places) path(name string) string {
	folder, rest, _ := strings.Cut(name, "/")
	return filepath.Join(map[string]string{stateFolder: at.StateDir, configFolder: at.configDir(), outsideFolder: "/"}[folder], rest)
}

// defaultStateDir is that of a configuration that names none.
func (p Program) defaultStateDir() string { return service.StateDir(p.Packaged.StateDir) }

func (p Program) hasDatabase(stateDir string) bool {
	return slices.ContainsFunc(p.Databases, func(name string) bool { return disk.Exists(filepath.Join(stateDir, name)) })
}

// owns reports whether an entry of a state folder is surely the program's.
func (p Program) owns(name string) bool {
	return slices.Contains(p.Databases, name) || slices.ContainsFunc(p.Patterns, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name) // The patterns are well-formed.
		return matches
	})
}
