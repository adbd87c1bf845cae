package scan_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/i2cmodel"
	"roomgate/drivers/scan"
	"roomgate/gateway/config"
	"roomgate/gateway/input/commission"
)

type newChip struct{}

func (newChip) Channels() []drivers.Channel {
	return []drivers.Channel{{Name: "co2", Unit: drivers.PPM}}
}
func (newChip) Start(context.Context) error                   { return nil }
func (newChip) Read(context.Context) ([]drivers.Value, error) { return nil, drivers.ErrNotReady }

// newDriver is a driver that the gateway has never heard of, with its chips on bus.
func newDriver(bus *i2cmodel.Bus) drivers.Driver {
	addresses := []i2cbus.Address{0x20, 0x21, 0x22, 0x23}
	return drivers.Driver{
		Name: "newcomer",
		Configure: func(setup drivers.Setup) drivers.Device {
			i2cbus.BorrowWith(setup.Buses, 65000, bus.Open)
			i2cbus.Configure(setup, "newcomer", addresses...)
			setup.Settings.Int("gain", 1)
			return newChip{}
		},
		Probe: scan.I2CProbe{Addresses: addresses, Identify: func(chip *i2cbus.Session) drivers.Finding {
			if chip.Read(1)[0] != 0x5A {
				return drivers.Finding{}
			}
			return drivers.Finding{Driver: "newcomer", Note: "a new chip", Keys: []string{"gain = 2"}}
		}},
	}
}

// This lies here because only packages under drivers can reach a model of a bus.
func TestCommissionScansForANewDriverAndItsTableLoads(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "gateway.toml")
	text := fmt.Sprintf("[gateway]\nstate_dir = %q\n[[room]]\nid = 'lab'\n"+
		"[[sensor]]\nid = 'air'\nroom = 'lab'\ndriver = 'newcomer'\nbus = %q\n", folder, i2cTestBus)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		bus := &i2cmodel.Bus{Chips: i2cmodel.Chips{0x20: &i2cmodel.Latch{Pins: 0x5A}, 0x21: &i2cmodel.Latch{Pins: 0x5A}, 0x22: &i2cmodel.Latch{}}}
		gateway := commission.Gateway{ConfigPath: path, Drivers: []drivers.Driver{newDriver(bus)}}
		found, err := gateway.Scan(t.Context(), commission.ScanOptions{I2C: scan.I2COptions{Paths: []string{i2cTestBus}}})
		want := []commission.Found{
			{Note: "0x20 on /dev/i2c-65000: in use by a configured newcomer sensor, so not probed"},
			{Driver: "newcomer", Note: "0x21 on /dev/i2c-65000: a new chip", TOML: `[[sensor]]
id = "lab-newcomer"
room = "lab"
driver = "newcomer"
bus = "/dev/i2c-65000"
address = 0x21
gain = 2
# lab already gets co2; if this sensor is elsewhere, change room and remove the numbers below
read.co2_2 = { from = "co2" }
`},
			{Note: "0x22 on /dev/i2c-65000: something answers that is no supported chip, or its replies are damaged"},
		}
		if err != nil || !slices.Equal(found, want) {
			t.Fatalf("Scan = %q, %v\nwant   %q", found, err, want)
		}
		if _, err := config.Parse(path, []byte(text+found[1].TOML), gateway.Drivers); err != nil {
			t.Errorf("the table cannot be pasted: %v", err)
		}
		if bus.OpenPorts() != 0 {
			t.Error("the bus was left open")
		}
	})
}
