package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"roomgate/drivers"
	"roomgate/gateway/analysis/report/settings"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/tomlfile"
)

// DefaultPath is where the package installs the configuration.
const DefaultPath = "/etc/roomgate/roomgate.toml"

// The most tables of each kind.
const (
	maxRooms   = 5000
	maxSensors = 20_000
)

var schema = &tomlfile.Schema{
	Sections: []tomlfile.Section{
		{Name: "gateway", Form: tomlfile.Single},
		{Name: "ordering", Form: tomlfile.Single},
		{Name: "profile", Form: tomlfile.Named},
		{Name: "ingest", Form: tomlfile.Listed, NameKey: "name"},
		{Name: "uplink", Form: tomlfile.Listed, NameKey: "name"},
		{Name: "room", Form: tomlfile.Listed, NameKey: "id"},
		{Name: "sensor", Form: tomlfile.Listed, NameKey: "id", Blank: `read."<quantity>" = {}`},
		{Name: "output", Form: tomlfile.Listed, NameKey: "id"},
		{Name: "query", Form: tomlfile.Listed, NameKey: "id"},
		{Name: "bacnet", Form: tomlfile.Single},
		{Name: "http", Form: tomlfile.Single},
		{Name: "report", Form: tomlfile.Single},
	},
	Read: func(f *tomlfile.File) { newLoader(f, nil).readAll() },
}

// IsAbsent reports whether no path is given, and there is no file at [DefaultPath].
func IsAbsent(path string) bool {
	_, err := os.Stat(DefaultPath)
	return path == "" && errors.Is(err, fs.ErrNotExist)
}

// Load reads the file at path or else [DefaultPath], then conf.d/*.toml beside it,
// then the [Changes] in the state folder. Its error is always of type [tomlfile.Problems].
func Load(path string, available []drivers.Driver) (*Config, error) {
	sources, err := tomlfile.Read(cmp.Or(path, DefaultPath))
	if err != nil {
		return nil, err
	}
	return load(sources, available, savedChanges)
}

// Parse is [Load] for one file's text. Relative paths in it resolve against
// the folder of name.
func Parse(name string, text []byte, available []drivers.Driver) (*Config, error) {
	return load([]tomlfile.Source{{Name: name, Text: text}}, available, noChanges)
}

// StateDir returns the state folder of the configuration at path, whatever
// else is wrong with that. So a command finds the daemon while the file is
// being edited, or names secrets that only the daemon can read.
func StateDir(path string) (string, error) { return readOne(path, "gateway", readStateDir) }

// LoadBACnet is [StateDir] for the [bacnet] table.
func LoadBACnet(path string) (BACnet, error) { return readOne(path, "bacnet", readBACnet) }

func readOne[T any](path, table string, read func(*tomlfile.Table) T) (none T, err error) {
	sources, err := tomlfile.Read(cmp.Or(path, DefaultPath))
	if err != nil {
		return none, err
	}
	file, err := tomlfile.Parse(schema, sources...)
	if err != nil {
		return none, err
	}
	return read(file.Table(table)), nil
}

// loader turns the tables of all files into a Config.
type loader struct {
	*tomlfile.File
	config *Config
	dryRun *drivers.DryRun
	pace   pace
	used   usage
	// trustClockAt is where [gateway] set the key that [ordering] accepts too.
	trustClockAt tomlfile.Place

	ingests, uplinks, rooms, sensors, outputs, queries, profiles names
	profileTables, builtIns                                      map[string]profile
	roomsByID                                                    map[record.ID]*record.Room
	sessions, prefixes                                           map[claim]tomlfile.Place
	sources                                                      map[roomQuantity]firstSource
	// renamed has the present id for each former one, and formerlyAt is by room.
	renamed    map[record.ID]record.ID
	formerlyAt map[record.ID]tomlfile.Place
	// deployedRooms is the [Deployed.Rooms] of the sensor that is being read, or nil for the files.
	deployedRooms map[record.ID]record.ID
	// toldOfNoIngest keeps one missing table from being reported for every sensor.
	toldOfNoIngest bool
}

func newLoader(file *tomlfile.File, available []drivers.Driver) *loader {
	return &loader{
		File: file, dryRun: &drivers.DryRun{},
		config:  &Config{File: file.Root.Start().File, Drivers: available, RoomAt: map[record.ID]tomlfile.Place{}, ModelAt: map[record.ID]tomlfile.Place{}, modelKeys: map[record.ID]string{}},
		ingests: names{section: "ingest"}, uplinks: names{section: "uplink"}, rooms: names{section: "room"}, sensors: names{section: "sensor"},
		outputs: names{section: "output"}, profiles: names{section: "profile"}, queries: names{section: "query"},
		profileTables: map[string]profile{}, builtIns: map[string]profile{}, roomsByID: map[record.ID]*record.Room{},
		sessions: map[claim]tomlfile.Place{}, prefixes: map[claim]tomlfile.Place{}, sources: map[roomQuantity]firstSource{},
		renamed: map[record.ID]record.ID{}, formerlyAt: map[record.ID]tomlfile.Place{},
	}
}

func load(sources []tomlfile.Source, available []drivers.Driver, changes changesSource) (*Config, error) {
	l, err := Draft(sources).read(available)
	if err != nil {
		return nil, err
	}
	if err := l.Finish(); err != nil {
		return nil, err
	}
	l.applyChanges(changes)
	l.finishRooms()
	l.config.sources, l.config.Warnings, l.config.renamed = sources, l.Warnings(), l.renamed
	return l.config, nil
}

func (l *loader) readAll() {
	l.readGateway(l.Table("gateway"))
	l.readOrdering(l.Table("ordering"))
	l.config.BACnet = readBACnet(l.Table("bacnet"))
	l.readProfiles()
	ingests, uplinks, rooms := l.Tables("ingest", mqtt.MaxBrokers), l.Tables("uplink", mqtt.MaxBrokers), l.Tables("room", maxRooms)
	for _, n := range []*names{&l.ingests, &l.rooms, &l.profiles} {
		n.incomplete = !l.Complete(n.section)
	}
	l.readEach(ingests, func(t *tomlfile.Table) { l.readIngest(t, len(ingests)) })
	l.readEach(uplinks, func(t *tomlfile.Table) { l.readUplink(t, len(uplinks)) })
	l.readEach(rooms, l.readRoom)
	l.claimFormerIDs()
	l.readEach(l.Tables("sensor", maxSensors), l.readSensor)
	l.readEach(l.Tables("output", maxOutputs), l.readOutput)
	l.readEach(l.Tables("query", maxQueries), l.readQuery)
	l.config.HTTP = l.Table("http").Listener()
	l.config.Report = settings.Read(l.Table("report"), l.Folder)
	if len(uplinks) == 0 {
		l.Warn(l.Root.Start(), `there is no [[uplink]], so transactions stay on this gateway; add one with brokers = ["tcp://HOST:1883"]`)
	}
}

func (l *loader) readEach(tables []*tomlfile.Table, read func(*tomlfile.Table)) {
	for _, t := range tables {
		if !l.Full() {
			read(t)
		}
	}
}
