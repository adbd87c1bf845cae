package commission

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/internal/cli"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/logs"
	"roomgate/gateway/internal/probe"
	"roomgate/gateway/record"
)

// ScanOptions are what Scan takes. Zero values are the usual ones.
type ScanOptions struct {
	Options
	// Room goes into the tables; empty is the configuration's first.
	Room string

	// Buses are I2C buses, and Muxes the addresses of multiplexers on them.
	Buses []string
	Muxes []int

	// Port is a serial port to scan in place of those.
	Port           string
	Baud, StopBits int
	Parity         string
	// FirstAddress and LastAddress bound the Modbus sweep.
	FirstAddress, LastAddress int
}

// found is an item of the JSON of `roomgate scan`: fields may be added, never changed.
type found struct {
	Driver string `json:"driver,omitempty"`
	Note   string `json:"note"`
	TOML   string `json:"toml,omitempty"`
}

// Scan identifies devices, and prints their [[sensor]] tables.
func Scan(ctx context.Context, o ScanOptions) error {
	if err := o.check(); err != nil {
		return err
	}
	cfg, stateDir, err := o.surroundings()
	if err != nil {
		return err
	}
	request := probe.ScanRequest{
		Buses: o.Buses, Muxes: o.Muxes, Port: o.Port, Baud: o.Baud, StopBits: o.StopBits, Parity: o.Parity,
		FirstAddress: o.FirstAddress, LastAddress: o.LastAddress,
	}
	tables, list := newTables(cfg, record.ID(o.Room)), []found{}
	progress := cli.Progress(o.Stderr, "Sweeping")
	err = probe.Scan.Do(ctx, stateDir, func() (*config.Config, error) { return cfg, nil }, request, func(news probe.ScanNews) error {
		if progress(news.Done, news.Total); news.Finding != nil {
			list = append(list, found{news.Finding.Driver, news.Finding.Note, tables.of(*news.Finding)})
		}
		return nil
	})
	progress(1, 1)
	if o.JSON {
		return errors.Join(err, cli.WriteJSON(o.Stdout, list))
	}
	if writeFindings(o.Stdout, list); err == nil && len(list) == 0 {
		fmt.Fprintln(o.Stderr, "Nothing answered. Check power and wiring; for a serial device, give --port, and --baud and --parity if they are not 9600 and none.")
	}
	return err
}

func (o ScanOptions) check() error {
	switch {
	case o.Room != "" && !record.ID(o.Room).Valid():
		return cli.Usagef(`--room %q is no id; use letters, digits, "-" and "_"`, o.Room)
	case o.Port != "" && len(o.Buses)+len(o.Muxes) > 0:
		return cli.Usagef("--port scans a serial port, and --bus and --mux are for I2C; scan one at a time")
	case o.Port == "" && (o.Baud != 0 || o.StopBits != 0 || o.Parity != "" || o.LastAddress != 0):
		return cli.Usagef("name the serial port too, such as --port /dev/ttyUSB0")
	}
	return nil
}

// surroundings does without a configuration, since a scan often comes first.
func (o ScanOptions) surroundings() (cfg *config.Config, stateDir string, err error) {
	if cfg, err = o.load(); err == nil {
		return cfg, cfg.Gateway.StateDir, nil
	}
	if cfg, err = config.Parse("defaults", nil, nil); err != nil {
		return nil, "", err
	}
	if _, missing := os.Stat(config.DefaultPath); o.Config == "" && missing != nil {
		return cfg, cfg.Gateway.StateDir, nil
	}
	stateDir, err = cli.StateDir(o.Config)
	return cfg, stateDir, err
}

// tables writes [[sensor]] tables with ids that are not taken.
type tables struct {
	room  record.ID
	taken []record.ID
}

func newTables(cfg *config.Config, room record.ID) *tables {
	t := &tables{room: room}
	if room == "" {
		if t.room = "room-1"; len(cfg.Rooms) > 0 {
			t.room = cfg.Rooms[0].ID
		}
	}
	for _, sensor := range cfg.Sensors {
		t.taken = append(t.taken, sensor.ID)
	}
	return t
}

func (t *tables) of(finding drivers.Finding) string {
	if finding.Driver == "" {
		return ""
	}
	stem := record.ID(fmt.Sprintf("%.40s-%s", t.room, finding.Driver))
	id := stem
	for n := 2; slices.Contains(t.taken, id); n++ {
		id = record.ID(fmt.Sprintf("%s-%d", stem, n))
	}
	t.taken = append(t.taken, id)
	head := fmt.Sprintf("[[sensor]]\nid = %q\nroom = %q\ndriver = %q", id, t.room, finding.Driver)
	return strings.Join(append([]string{head}, finding.Keys...), "\n") + "\n"
}

func writeFindings(w io.Writer, list []found) {
	for i, f := range list {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "# %s\n%s", logs.Printable(f.Note), f.TOML)
	}
}
