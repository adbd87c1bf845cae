package modbus

import (
	"math"
	"testing"
	"testing/synctest"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialtest"
)

func attachOutput(t *testing.T, k keys) (drivers.Output, *serialtest.ModbusUnit, *serialtest.Wire) {
	k["to"] = "holding:7"
	table := &drivertest.Table{Keys: onPort(k)}
	setup := drivertest.Setup(t, table)
	output := Driver.ConfigureOutput(setup)
	drivertest.WantRejected(t, table.Rejected, "")
	unit := &serialtest.ModbusUnit{Address: 1, Holding: registers{7: 0}}
	return output, unit, serialtest.Attach(setup.Buses, unit)
}

func TestOutputWritesExactlyOrNotAtAll(t *testing.T) {
	for _, tc := range []struct {
		keys    keys
		value   float64
		word    uint16
		refusal string
	}{
		{keys{}, 65535, 0xFFFF, ""},
		{keys{"order": "BA"}, 0x1234, 0x3412, ""},
		{keys{"type": "int16", "scale": 0.1}, -3276.8, 0x8000, ""},
		{keys{"scale": 0.01, "offset": -40.0}, 21.07, 6107, ""},
		{keys{}, 65536, 0, "holds 0 to 65535"},
		{keys{}, -1, 0, "does not fit"},
		{keys{"type": "int16"}, 32768, 0, "does not fit"},
		{keys{"scale": 0.5}, 20.2, 0, "use 20 or 20.5"},
		{keys{}, math.NaN(), 0, "does not fit"},
		{keys{}, math.Inf(1), 0, "does not fit"},
	} {
		synctest.Test(t, func(t *testing.T) {
			output, unit, wire := attachOutput(t, tc.keys)
			if err := output.Set(t.Context(), tc.value); tc.refusal != "" {
				drivertest.WantError(t, err, tc.refusal)
				wire.WantSent(t)
			} else if err != nil || unit.Holding[7] != tc.word || unit.Writes != 1 {
				t.Errorf("%v with %v: %d writes left %#x, want %#x: %v", tc.value, tc.keys, unit.Writes, unit.Holding[7], tc.word, err)
			}
		})
	}
}

func TestOutputIsReadBackAndNotWrittenAgainAfterALostReply(t *testing.T) {
	pass, lose := func(reply []byte) []byte { return reply }, func([]byte) []byte { return nil }
	synctest.Test(t, func(t *testing.T) {
		output, unit, wire := attachOutput(t, keys{})
		wire.Damage = append(wire.Damage, pass, lose) // The first request looks for an echo.
		if err := output.Set(t.Context(), 5); err != nil {
			t.Error(err)
		}
		wire.Change(func() { wire.Damage = append(wire.Damage, lose, lose, lose, lose) })
		drivertest.WantError(t, output.Set(t.Context(), 6), "may or may not have been written")
		if unit.Writes != 2 {
			t.Errorf("%d writes, want 2", unit.Writes)
		}
	})
}
