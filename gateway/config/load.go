package config

import (
	"path/filepath"
	"slices"

	"roomgate/drivers"
)

// DefaultPath is where the package installs the configuration.
const DefaultPath = "/etc/roomgate/roomgate.toml"

// The most tables of each kind.
const (
	maxBrokers = 16
	maxRooms   = 5000
	maxSensors = 20_000
)

// Load reads the file at path, then conf.d/*.toml beside it, then the
// [Changes] in the state folder. Its error is always of type [Problems].
func Load(path string, available []drivers.Driver) (*Config, error) {
	r := &report{}
	sources := readSources(path, r)
	if err := r.err(); err != nil {
		return nil, err
	}
	return load(sources, available, savedChanges)
}

// Parse is [Load] for one file's text. Relative paths in it resolve against
// the folder of name.
func Parse(name string, text []byte, available []drivers.Driver) (*Config, error) {
	return load([]source{{name, text}}, available, noChanges)
}

// StateDir returns the state folder of the configuration at path, whatever
// else is wrong with that. So a command finds the daemon while the file is
// being edited, or names secrets that only the daemon can read.
func StateDir(path string) (string, error) {
	r := &report{}
	sources := readSources(path, r)
	if err := r.err(); err != nil {
		return "", err
	}
	l := newLoader(sources, nil)
	root := l.parse(sources)
	if root == nil {
		return "", l.err()
	}
	l.readGateway(l.single(root, "gateway"))
	return l.config.Gateway.StateDir, nil
}

// loader turns the tree of all files into a Config.
type loader struct {
	*report
	config    *Config
	available []drivers.Driver
	// folder is the main file's, which relative paths resolve against.
	folder string
	pace   pace
	// trustClockAt is where [gateway] set the key that [ordering] accepts too.
	trustClockAt Place

	ingests, uplinks, rooms, sensors, outputs, queries, profiles names
	profileTables                                                map[string]profile
	roomsByID                                                    map[string]Room
	sessions                                                     map[claim]Place
	prefixes                                                     map[claim]Place
	sources                                                      map[roomQuantity]Place
	// passwords are by file, as many accounts may name one.
	passwords map[string]Secret
	// toldOfNoIngest keeps one missing table from being reported for every sensor.
	toldOfNoIngest bool
}

func newLoader(sources []source, available []drivers.Driver) *loader {
	l := &loader{
		report: &report{}, config: &Config{File: sources[0].name, Buses: &drivers.Buses{}, sources: sources, available: available}, available: available,
		folder:  filepath.Dir(sources[0].name),
		ingests: names{section: "ingest"}, uplinks: names{section: "uplink"},
		rooms: names{section: "room"}, sensors: names{section: "sensor"}, outputs: names{section: "output"}, profiles: names{section: "profile"},
		queries:       names{section: "query"},
		profileTables: map[string]profile{}, roomsByID: map[string]Room{},
		sessions: map[claim]Place{}, prefixes: map[claim]Place{}, sources: map[roomQuantity]Place{}, passwords: map[string]Secret{},
	}
	if absolute, err := filepath.Abs(l.folder); err == nil {
		l.folder = absolute
	}
	return l
}

func load(sources []source, available []drivers.Driver, changes changesSource) (*Config, error) {
	l := newLoader(sources, available)
	if root := l.parse(sources); root != nil {
		l.readAll(root)
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	l.applyChanges(changes)
	l.warnOfIdleRooms()
	l.config.Warnings = l.inFileOrder(l.warnings)
	return l.config, nil
}

// parse returns one tree for all files, or nil if there is no use in reading it.
func (l *loader) parse(sources []source) *table {
	root, size := newTableNode(Place{File: sources[0].name}), 0
	for _, s := range sources {
		l.files = append(l.files, s.name)
		if size += len(s.text); size > maxBytes {
			l.problem(Place{File: s.name}, "takes the configuration over its limit of %d MiB; move shared keys into a [profile.NAME]", maxBytes>>20)
			return nil
		}
		tree, whole := parseSource(s, l.report)
		if l.full() {
			return nil
		}
		if !whole {
			l.doubt(slices.Concat(singleSections, listedSections))
		}
		merge(root, tree, l.report)
	}
	return &table{node: root, report: l.report}
}

// doubt notes that tables of these sections may have been lost to a mistake.
func (l *loader) doubt(sections []string) {
	for _, n := range []*names{&l.ingests, &l.rooms, &l.profiles} {
		n.incomplete = n.incomplete || slices.Contains(sections, n.section)
	}
}

func (l *loader) readAll(root *table) {
	gateway, ordering, profiles := l.single(root, "gateway"), l.single(root, "ordering"), l.single(root, "profile")
	ingests, uplinks := l.listed(root, "ingest", maxBrokers), l.listed(root, "uplink", maxBrokers)
	rooms, sensors := l.listed(root, "room", maxRooms), l.listed(root, "sensor", maxSensors)
	outputs, queries, http := l.listed(root, "output", maxOutputs), l.listed(root, "query", maxQueries), l.single(root, "http")
	l.doubt(root.finish())

	l.readGateway(gateway)
	l.readOrdering(ordering)
	l.readProfiles(profiles)
	for _, t := range ingests {
		l.readIngest(t, len(ingests))
	}
	for _, t := range uplinks {
		l.readUplink(t, len(uplinks))
	}
	for _, t := range rooms {
		l.readRoom(t)
	}
	for _, t := range sensors {
		if !l.full() {
			l.readSensor(t)
		}
	}
	for _, t := range outputs {
		if !l.full() {
			l.readOutput(t)
		}
	}
	for _, t := range queries {
		l.readQuery(t)
	}
	l.config.HTTP = l.readHTTP(http)
	http.finish()
	if len(uplinks) == 0 {
		l.warn(root.at, `there is no [[uplink]], so transactions stay on this gateway; add one with brokers = ["tcp://HOST:1883"]`)
	}
}

// single returns the [section] table, which is empty if there is none.
func (l *loader) single(root *table, section string) *table {
	want := "[" + section + "] on a line of its own, with its keys below"
	if section == "profile" {
		want = "a table such as [profile.NAME]"
	}
	if t := root.child(section, want); t != nil {
		return t
	}
	if root.Has(section) {
		l.doubt([]string{section})
	}
	return &table{node: newTableNode(Place{File: root.at.File, Table: "[" + section + "]"}), report: l.report}
}

// listed returns the [[section]] tables.
func (l *loader) listed(root *table, section string, most int) []*table {
	want := "[[" + section + "]] on a line of its own, with its keys below"
	var tables []*table
	if list := root.typed(section, want, listKind); list != nil {
		for i, item := range list.items {
			if item.kind != tableKind {
				root.Reject(section, "holds %s; write %s", item.kind, want)
			} else if i < most {
				tables = append(tables, &table{node: item, report: l.report})
				continue
			} else {
				l.problem(item.at, "is over the limit of %d [[%s]] tables; divide them between gateways", most, section)
			}
			l.doubt([]string{section})
			break
		}
	} else if root.Has(section) {
		l.doubt([]string{section})
	}
	return tables
}
