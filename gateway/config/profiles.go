package config

import (
	"slices"

	"roomgate/gateway/platform/tomlfile"
)

// profile is a [profile.NAME] table, and about its bytes when written out.
type profile struct {
	*tomlfile.Table
	size int
}

func (l *loader) readProfiles() {
	for name, t := range l.Named("profile") {
		t.Forbid("profile", "a profile cannot take from another; copy the keys here")
		l.profiles.add(name, t.Start())
		l.profileTables[name] = profile{t, t.Size()}
	}
}

// applyProfile reports whether the table now has all the keys meant for it.
func (l *loader) applyProfile(t *tomlfile.Table, except ...string) bool {
	if !t.Has("profile") {
		return !slices.ContainsFunc(t.Keys(), func(key string) bool { return tomlfile.Nearest(key, []string{"profile"}) != "" })
	}
	name := t.Word("profile", "")
	if !l.profiles.resolve(t, "profile", name) || !l.admitProfile(t, l.profileTables[name]) {
		return false
	}
	t.Inherit(l.profileTables[name].Table, except...)
	return true
}
