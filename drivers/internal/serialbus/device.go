package serialbus

import "go.bug.st/serial"

func openInMode(name string, mode Mode) (serial.Port, error) {
	parities := map[Parity]serial.Parity{NoParity: serial.NoParity, EvenParity: serial.EvenParity, OddParity: serial.OddParity}
	stopBits := map[int]serial.StopBits{1: serial.OneStopBit, 2: serial.TwoStopBits}
	return serial.Open(name, &serial.Mode{BaudRate: mode.Baud, DataBits: 8, Parity: parities[mode.Parity], StopBits: stopBits[mode.StopBits]})
}
