package trend

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"unicode"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/table"
)

// RoomID makes "Room-210" of "Room 210". Where letters would be lost, as in
// another script, a checksum of the name keeps rooms apart.
func RoomID(name string) record.ID {
	name = table.Clean(name)
	if record.ID(name).Valid() {
		return record.ID(name)
	}
	plain := label.Unaccent(name)
	id := strings.Join(strings.FieldsFunc(plain, func(r rune) bool { return r == '-' || !record.ID(r).Valid() }), "-")
	lost := strings.ContainsFunc(plain, func(r rune) bool { return r > unicode.MaxASCII && !unicode.IsPunct(r) })
	if lost || !record.ID(id).Valid() {
		sum := fmt.Sprintf("-%08x", crc32.ChecksumIEEE([]byte(plain)))
		if id == "" {
			id = string(DefaultRoom)
		}
		id = id[:min(len(id), record.MaxIDLength-len(sum))] + sum
	}
	return record.ID(id)
}

// rooms is the rooms that the files name.
type rooms struct {
	names map[record.ID]string
	// byLowerCase finds rooms that may be one, spelled in two ways.
	byLowerCase map[string]record.ID
	// others are those that --room leaves out.
	others map[record.ID]bool
}

func newRooms() *rooms {
	return &rooms{map[record.ID]string{}, map[string]record.ID{}, map[record.ID]bool{}}
}

// include reports whether the named room is to be read. Only is the one that
// --room selects, if any.
func (rs *rooms) include(name string, only record.ID, report *FileReport) (bool, error) {
	id := RoomID(name)
	if only != "" && id != only {
		if len(rs.others) < MaxRooms {
			rs.others[id] = true
		}
		report.note("only room " + string(only) + " is read, as --room says")
		return false, nil
	}
	if known, ok := rs.names[id]; ok {
		if known != name {
			return false, fmt.Errorf("rooms %s and %s would both get the id %q; spell them alike if they are one room, or else rename one",
				quote(known), quote(name), id)
		}
		return true, nil
	}
	if len(rs.names) == MaxRooms {
		return false, cli.Usagef("takes the input past the limit of %d rooms; read one with --room", MaxRooms)
	}
	if string(id) != name {
		report.Renamed = append(report.Renamed, Renamed{name, id})
	}
	lower := strings.ToLower(string(id))
	if other, ok := rs.byLowerCase[lower]; ok {
		report.note(fmt.Sprintf("rooms %q and %q differ only in case, and are kept apart", other, id))
	}
	rs.names[id], rs.byLowerCase[lower] = name, id
	return true, nil
}

// checkSelected fails if files name rooms, but not the one that --room selects.
func (rs *rooms) checkSelected(only record.ID) error {
	if len(rs.others) == 0 || len(rs.names) > 0 {
		return nil
	}
	return cli.Usagef("--room %s: there is no such room; there are %s", only, quoteAll(slices.Sorted(maps.Keys(rs.others))))
}
