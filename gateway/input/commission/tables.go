package commission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/config"
	"roomgate/gateway/model/record"
)

// Found is an item of the JSON of `roomgate scan`: fields may be added, never changed.
type Found struct {
	Driver string `json:"driver,omitempty"`
	Note   string `json:"note"`
	TOML   string `json:"toml,omitempty"`
}

// tables turns findings into tables that can be added to a configuration as they are.
type tables struct {
	list    []Found
	drivers []drivers.Driver
	room    record.ID
	// lacksRoom is set until the room has a table.
	lacksRoom bool
	// ids are those of all sensors, and quantities those that the room gets.
	ids        []record.ID
	quantities []record.Quantity
}

// newTables takes an empty room to mean the configuration's first.
func newTables(cfg *config.Config, room record.ID) *tables {
	if room == "" && len(cfg.Rooms) > 0 {
		room = cfg.Rooms[0].ID
	}
	t := &tables{list: []Found{}, drivers: cfg.Drivers, room: cmp.Or(room, "room-1")}
	t.lacksRoom = !slices.ContainsFunc(cfg.Rooms, func(r record.Room) bool { return r.ID == t.room })
	for _, sensor := range cfg.Sensors {
		t.ids = append(t.ids, sensor.ID)
		for _, read := range sensor.Reads {
			if slices.Contains(sensor.Rooms, t.room) {
				t.quantities = append(t.quantities, read.Quantity)
			}
		}
	}
	return t
}

func (t *tables) add(finding drivers.Finding) {
	if finding.Driver == "" {
		t.list = append(t.list, Found{Note: finding.Note})
		return
	}
	if t.lacksRoom {
		t.list = append(t.list, Found{Note: "a room that is not configured yet; give it its volume", TOML: t.roomTable() + "# volume = \"120 m3\"\n"})
		t.lacksRoom = false
	}
	id := takeName(&t.ids, record.ID(fmt.Sprintf("%.40s-%s", t.room, finding.Driver)), "-")
	lines := append([]string{"[[sensor]]", fmt.Sprintf("id = %q", id), fmt.Sprintf("room = %q", t.room), fmt.Sprintf("driver = %q", finding.Driver)}, finding.Keys...)
	t.list = append(t.list, Found{finding.Driver, finding.Note, strings.Join(t.withFreeQuantities(lines), "\n") + "\n"})
}

func (t *tables) roomTable() string { return fmt.Sprintf("[[room]]\nid = %q\n", t.room) }

// withFreeQuantities renames what a sensor would deliver to the room a second time.
func (t *tables) withFreeQuantities(lines []string) []string {
	cfg, err := config.Parse("scan", []byte(t.roomTable()+strings.Join(lines, "\n")), t.drivers)
	if err != nil {
		return lines // `roomgate check` will explain.
	}
	var reads, taken []string
	for _, read := range cfg.Sensors[0].Reads {
		name := takeName(&t.quantities, read.Quantity, "_")
		if name != read.Quantity {
			taken = append(taken, string(read.Quantity))
		}
		reads = append(reads, fmt.Sprintf("read.%s = { from = %q }", name, read.Channel))
	}
	if taken == nil {
		return lines
	}
	advice := fmt.Sprintf("# %s already gets %s; if this sensor is elsewhere, change room and remove the numbers below", t.room, strings.Join(taken, ", "))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "read.") })
	return slices.Concat(lines, []string{advice}, reads)
}

// takeName adds stem to taken, with a number after it if it is there already.
func takeName[Name ~string](taken *[]Name, stem Name, separator string) Name {
	name := stem
	for n := 2; slices.Contains(*taken, name); n++ {
		name = Name(fmt.Sprintf("%s%s%d", stem, separator, n))
	}
	*taken = append(*taken, name)
	return name
}
