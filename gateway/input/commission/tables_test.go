package commission

import (
	"fmt"
	"strings"
	"testing"

	"roomgate/drivers"
	"roomgate/drivers/all"
	"roomgate/gateway/config"
)

func TestChipsThatMeasureTheSameLoadTogether(t *testing.T) {
	empty, err := config.Parse("empty.toml", nil, all.Drivers())
	if err != nil {
		t.Fatal(err)
	}
	tables := newTables(empty, "lab")
	for _, finding := range []drivers.Finding{
		{Note: "a stranger\nwith two lines"},
		{Driver: "sht4x"},
		{Driver: "scd4x"},
		{Driver: "bme280", Keys: []string{"read.temperature = {}", "read.pressure = {}"}},
		{Driver: "ads1115"},
		{Driver: "ads1115", Keys: []string{"address = 0x49"}},
	} {
		tables.add(finding)
	}
	var text strings.Builder
	for _, found := range tables.list {
		text.WriteString(found.TOML)
	}
	cfg, err := config.Parse("pasted.toml", []byte(text.String()), all.Drivers())
	if err != nil {
		t.Fatalf("%v in:\n%s", err, &text)
	}
	var got strings.Builder
	for _, sensor := range cfg.Sensors {
		fmt.Fprint(&got, sensor.ID, ":")
		for _, read := range sensor.Reads {
			fmt.Fprint(&got, " ", read.Quantity)
		}
		fmt.Fprintln(&got)
	}
	const want = `lab-sht4x: temperature humidity
lab-scd4x: co2 temperature_2 humidity_2
lab-bme280: temperature_3 pressure
lab-ads1115: ain0 ain1 ain2 ain3
lab-ads1115-2: ain0_2 ain1_2 ain2_2 ain3_2
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestANewDriverGetsItsTable(t *testing.T) {
	newcomer := drivers.Driver{Name: "newcomer", Configure: func(drivers.Setup) drivers.Device { return &chip{} }}
	cfg, err := config.Parse("a.toml", []byte("[[room]]\nid = 'lab'\n[[sensor]]\nid = 'air'\nroom = 'lab'\ndriver = 'newcomer'"), []drivers.Driver{newcomer})
	if err != nil {
		t.Fatal(err)
	}
	tables := newTables(cfg, "")
	tables.add(drivers.Finding{Driver: "newcomer", Note: "a new chip"})
	for _, want := range []string{`id = "lab-newcomer"`, `driver = "newcomer"`, `read.co2_2 = { from = "co2" }`} {
		if got := tables.list[0].TOML; !strings.Contains(got, want) {
			t.Errorf("%s is not in:\n%s", want, got)
		}
	}
}
