package serialtest

import (
	"bytes"
	"testing"

	"roomgate/drivers/internal/drivertest"
)

func TestAUnitAnswersOnlyValidFramesToItsAddress(t *testing.T) {
	unit := &ModbusUnit{Address: 1, Holding: Registers{0: 1}}
	for request, want := range map[string]string{
		"01 03 00 00 00 01 84 0A": "01 03 02 00 01 79 84",
		"01 03 00 01 00 01 D5 CA": "01 83 02 C0 F1",
		"01 03 00 00 00 01 84 0B": "",
		"02 03 00 00 00 01 84 39": "",
	} {
		if got, _ := unit.Hear(drivertest.Hex(request)); !bytes.Equal(got, drivertest.Hex(want)) {
			t.Errorf("%s is answered by % X, want %s", request, got, want)
		}
	}
}
