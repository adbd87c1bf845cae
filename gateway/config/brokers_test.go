package config

import (
	"strings"
	"testing"
)

func TestUplinkChoices(t *testing.T) {
	const uplink = `[[uplink]]|brokers = ["tcp://fog"]|`
	c, err := Parse("a.toml", lines(uplink+`topology = "sensor"|encoding = "avro"|confirm = "receipt"`), nil)
	if err != nil {
		t.Fatal(err)
	}
	if up := c.Uplinks[0]; up.Topology != "sensor" || up.Encoding != "avro" || up.Confirm != "receipt" {
		t.Errorf("got %+v", up)
	}
	for key, offered := range map[string]string{"topology": `"floor"`, "encoding": `"avro"`, "confirm": `"receipt"`} {
		if _, err := Parse("a.toml", lines(uplink+key+` = "x"`), nil); err == nil || !strings.Contains(err.Error(), offered) {
			t.Errorf("%s: got %v, want %s offered", key, err, offered)
		}
	}
}
