package config

import (
	"slices"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/tomlfile"
)

// verbs is what allow_commands may list. describe is always allowed; listing it has no effect.
var verbs = []string{
	string(protocol.Describe), string(protocol.Resend), string(protocol.DeploySensor), string(protocol.RemoveSensor),
	string(protocol.PauseSensor), string(protocol.ResumeSensor), string(protocol.InstallModel), string(protocol.SetOutput),
}

func readAllowed(t *tomlfile.Table) (allowed []protocol.Verb) {
	for _, name := range t.Strings("allow_commands", nil) {
		if slices.Contains(verbs, name) {
			allowed = append(allowed, protocol.Verb(name))
		} else {
			t.Reject("allow_commands", "there is no command %.70q; %s", name, tomlfile.Suggest(name, verbs, ""))
		}
	}
	return allowed
}
