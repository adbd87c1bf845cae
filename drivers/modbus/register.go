package modbus

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"roomgate/drivers/internal/modbuswire"
)

// register is a table and a wire address in it.
type register struct {
	table   modbuswire.Table
	address int
}

func (r register) String() string { return fmt.Sprintf("%v:%d", r.table, r.address) }

var tables = map[string]modbuswire.Table{
	"coil": modbuswire.Coil, "discrete": modbuswire.Discrete, "holding": modbuswire.Holding, "input": modbuswire.Input,
}

// parseRegister reads "input:0" or "holding:0x6B".
func parseRegister(text string) (register, error) {
	tableName, number, _ := strings.Cut(text, ":")
	table, ok := tables[tableName]
	if !ok {
		if meant, ok := fromManual(text); ok {
			return register{}, fmt.Errorf("%.70q is a manual's register number; write %q, the table and the wire address, which counts from 0", text, meant)
		}
		return register{}, errors.New(`must name a register as "input:N" (function 04) or "holding:N" (function 03), or a bit as "coil:N" (01) or "discrete:N" (02), where N counts from 0`)
	}
	base := 10 // even with leading zeros
	if digits, isHex := strings.CutPrefix(strings.ToLower(number), "0x"); isHex {
		number, base = digits, 16
	}
	address, err := strconv.ParseUint(number, base, 16)
	if err == nil {
		return register{table, int(address)}, nil
	}
	if meant, ok := fromManual(number); ok && base == 10 && meant.table.HoldsBits() == table.HoldsBits() {
		return register{}, fmt.Errorf("%.70s is a manual's register number; write %q", number, meant)
	}
	return register{}, fmt.Errorf(`%.70q needs a wire address from 0 to 65535, as in "%v:107" or "%v:0x6B"`, text, table, table)
}

// fromManual reads the numbering in which 00001 is the first coil, 10001 the first
// discrete input, 30001 the first input register and 40001 the first holding register.
// It also comes as 400001 and 4x0001.
func fromManual(text string) (register, bool) {
	if len(text) < 5 || strings.HasPrefix(text, "0x") {
		return register{}, false
	}
	table, ok := map[byte]modbuswire.Table{'0': modbuswire.Coil, '1': modbuswire.Discrete, '3': modbuswire.Input, '4': modbuswire.Holding}[text[0]]
	number, err := strconv.ParseUint(strings.TrimPrefix(text[1:], "x"), 10, 32)
	if !ok || err != nil || number < 1 || number > math.MaxUint16+1 {
		return register{}, false
	}
	return register{table, int(number) - 1}, true
}
