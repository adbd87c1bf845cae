package config

import (
	"slices"
	"strings"

	"roomgate/gateway/platform/backup"
	"roomgate/gateway/platform/tomlfile"
)

// Backup returns as much of the gateway as its configuration tells a backup.
func Backup() backup.Program {
	return backup.Program{
		Name: "roomgate", Packaged: backup.Places{Config: DefaultPath, StateDir: defaultStateDir}, Schema: schema,
		Refers: func(s tomlfile.Setting, at backup.Places) []backup.Reference {
			if s.Key != "model" || !strings.HasPrefix(s.Table, "room ") {
				return nil
			}
			return []backup.Reference{{Path: tomlfile.Resolve(Gateway{StateDir: at.StateDir}.ModelDir(), s.Text)}}
		},
		Identity: func(at backup.Places, settings []tomlfile.Setting) *backup.Identity {
			if slices.ContainsFunc(settings, func(s tomlfile.Setting) bool { return s.Table == "[gateway]" && s.Key == "id" }) {
				return nil
			}
			return identity(at.Config)
		},
	}
}
