package i2cmodel

import (
	"bytes"
	"testing"

	"roomgate/drivers/internal/drivertest"
)

func TestAChipBehindAMuxAnswersOnlyOnItsChannel(t *testing.T) {
	mux := &Mux{Behind: [8]Chips{3: {0x20: &Latch{Pins: 0x5A}}}}
	port, err := (&Bus{Chips: Chips{0x70: mux}}).Open()
	if err != nil {
		t.Fatal(err)
	}
	pins := make([]byte, 1)
	drivertest.WantError(t, port.Tx(0x20, nil, pins), NoACK)
	mux.Control = 1 << 3
	if err := port.Tx(0x20, nil, pins); err != nil || pins[0] != 0x5A {
		t.Errorf("read % X, %v", pins, err)
	}
}

func TestWordsHaveTheDatasheetsCRC(t *testing.T) {
	if got := Words(0xBEEF); !bytes.Equal(got, drivertest.Hex("BE EF 92")) {
		t.Errorf("got % X", got)
	}
}
