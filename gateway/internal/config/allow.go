package config

import (
	"slices"

	"roomgate/gateway/internal/wire"
)

// verbs is what allow_commands may list. Describe needs no leave, but naming it does no harm.
var verbs = []string{
	string(wire.Describe), string(wire.Resend), string(wire.DeploySensor), string(wire.RemoveSensor),
	string(wire.PauseSensor), string(wire.ResumeSensor), string(wire.InstallModel), string(wire.SetOutput),
}

func readAllowed(t *table) (allowed []wire.Verb) {
	for _, name := range t.Strings("allow_commands", nil) {
		if slices.Contains(verbs, name) {
			allowed = append(allowed, wire.Verb(name))
		} else {
			t.Reject("allow_commands", "there is no command %.70q; %s", name, choose(name, verbs, ""))
		}
	}
	return allowed
}
