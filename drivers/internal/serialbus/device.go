package serialbus

import "go.bug.st/serial"

func openInMode(name string, mode Mode) (serial.Port, error) {
	settings := &serial.Mode{BaudRate: mode.Baud, DataBits: 8}
	switch mode.Parity {
	case EvenParity:
		settings.Parity = serial.EvenParity
	case OddParity:
		settings.Parity = serial.OddParity
	}
	if mode.StopBits == 2 {
		settings.StopBits = serial.TwoStopBits
	}
	return serial.Open(name, settings)
}
