package modbuswire

import "fmt"

// Exception is a device's refusal of a request.
type Exception byte

// The exceptions that callers act on.
const (
	IllegalDataAddress     Exception = 0x02
	IllegalDataValue       Exception = 0x03
	DeviceFailure          Exception = 0x04
	DeviceBusy             Exception = 0x06
	GatewayPathUnavailable Exception = 0x0A
	GatewayTargetSilent    Exception = 0x0B
)

var exceptions = map[Exception]struct{ name, fix string }{
	0x01:                   {"illegal function", "the device lacks this table, so try input in place of holding, discrete in place of coil, or the reverse"},
	IllegalDataAddress:     {"illegal data address", "check the table and the address, which counts from 0 where many manuals count from 1"},
	IllegalDataValue:       {"illegal data value", "check the register's type in the manual, or lower max_registers"},
	DeviceFailure:          {"device failure", "look for a fault on the device, such as a loose probe"},
	0x05:                   {"acknowledge", "the device is working on a long command, so wait for it"},
	DeviceBusy:             {"device busy", "if this lasts, see whether another client keeps it busy"},
	0x08:                   {"memory parity error", "the device's memory is faulty, so restart or replace it"},
	GatewayPathUnavailable: {"gateway path unavailable", "check that the Modbus gateway routes this address to its serial line"},
	GatewayTargetSilent:    {"gateway target did not respond", "check the address, and the device's power, wiring and baud rate behind the Modbus gateway"},
}

func (e Exception) Error() string {
	known, ok := exceptions[e]
	if !ok {
		return fmt.Sprintf("Modbus exception %02X; look it up in the device's manual", byte(e))
	}
	return fmt.Sprintf("Modbus exception %02X (%s); %s", byte(e), known.name, known.fix)
}
