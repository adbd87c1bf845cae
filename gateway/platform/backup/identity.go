package backup

import (
	"encoding/json"
	"slices"

	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/tomlfile"
)

// Identity is a name whose default follows from the machine, and which a restore
// takes to another. It holds on that machine alone, so that the clones of a
// restored disk differ as much as any others.
type Identity struct {
	// File is where a restore puts the name.
	File string
	// Defaults returns the machine's own name first, and then those that it
	// would have if it were called like the machine of the restored name.
	Defaults func(restored string) []string
}

// keptName is the content of the file.
type keptName struct {
	Name      string   `json:"id"`
	InPlaceOf []string `json:"in_place_of"`
}

// Name returns the restored name, or else the machine's own.
func (i Identity) Name() string {
	var kept keptName
	own := i.Defaults("")[0]
	if disk.ReadJSON(i.File, &kept) == nil && slices.Contains(kept.InPlaceOf, own) && tomlfile.IsName(kept.Name) {
		return kept.Name
	}
	return own
}

func (i Identity) encode(name string) []byte {
	text, _ := json.Marshal(keptName{name, slices.Compact(i.Defaults(name))}) // It holds nothing but text.
	return append(text, '\n')
}
