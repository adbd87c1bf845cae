package commission

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"roomgate/drivers/all"
	"roomgate/gateway/config"
	probe "roomgate/gateway/input/commission"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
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

// Scan identifies devices, and prints their [[sensor]] tables.
func Scan(ctx context.Context, o ScanOptions) error {
	if err := o.check(); err != nil {
		return err
	}
	cfg, stateDir, err := o.surroundings()
	if err == nil && o.Port != "" {
		o.Port, err = filepath.Abs(o.Port) // The daemon is in another folder.
	}
	if err != nil {
		return err
	}
	request := probe.ScanRequest{
		Buses: o.Buses, Muxes: o.Muxes, Port: o.Port, Baud: o.Baud, StopBits: o.StopBits, Parity: o.Parity,
		FirstAddress: o.FirstAddress, LastAddress: o.LastAddress,
	}
	tables := newTables(cfg, record.ID(o.Room))
	progress := cli.Progress(o.Stderr, "Sweeping")
	err = probe.Scan.Do(ctx, stateDir, func() (*config.Config, error) { return cfg, nil }, request, func(news probe.ScanNews) error {
		if progress(news.Done, news.Total); news.Finding != nil {
			tables.add(*news.Finding)
		}
		return nil
	})
	progress(1, 1)
	if o.JSON {
		return errors.Join(err, cli.WriteJSON(o.Stdout, tables.list))
	}
	if writeFindings(o.Stdout, tables.list); err == nil && len(tables.list) == 0 {
		fmt.Fprintln(o.Stderr, "Nothing answered.", o.advice())
	}
	return err
}

func (o ScanOptions) advice() string {
	if o.Port == "" {
		return "Check power and wiring; for a serial device, give --port."
	}
	return "Check power and wiring, try swapping TX and RX or A and B, and give --baud and --parity if they are not 9600 and none."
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
	if cfg, err = config.Parse("defaults", nil, all.Drivers()); err != nil {
		return nil, "", err
	}
	if _, err := os.Stat(config.DefaultPath); o.Config == "" && errors.Is(err, os.ErrNotExist) {
		return cfg, cfg.Gateway.StateDir, nil
	}
	if stateDir, err = config.StateDir(o.Config); err == nil {
		fmt.Fprintln(o.Stderr, "The configuration has mistakes (see `roomgate check`), so these tables may repeat its rooms, ids and sensors.")
	}
	return cfg, stateDir, err
}

func writeFindings(w io.Writer, list []found) {
	for i, f := range list {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "# %s\n%s", text.Printable(f.Note), f.TOML)
	}
}
