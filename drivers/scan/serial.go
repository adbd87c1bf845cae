package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/modbuswire"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/winsen"
)

const (
	sweepTimeout = 200 * time.Millisecond
	s8Timeout    = 500 * time.Millisecond
	s8Unit       = 0xFE
	s8SensorID   = 0x1D
)

// SerialOptions narrows a scan of a serial port. The zero value sweeps all
// addresses at 9600 8N1, and listens at 115200 baud too.
type SerialOptions struct {
	Baud int
	// Parity is "none", "even" or "odd".
	Parity   string
	StopBits int
	// FirstAddress and LastAddress bound the Modbus sweep, within 1 to 247.
	FirstAddress, LastAddress int
	// Progress, if set, is called after each address of the sweep.
	Progress func(done, total int)
}

// Serial finds an MH-Z19, an S8, a board that prints lines, or Modbus devices
// on a port. It listens first, and sends nothing if something is talking.
//
// On a port that modbus sensors use, it sweeps between their requests and at
// their settings; one that another driver holds it leaves alone. A finding
// without a driver says so. With an error come the findings so far.
func Serial(ctx context.Context, buses *drivers.Buses, port string, options SerialOptions) ([]Finding, error) {
	s, err := newSerialScan(buses, port, options)
	if err != nil {
		return nil, err
	}
	findings, err := s.run(ctx)
	if held, ok := errors.AsType[*serialbus.HeldError](err); ok {
		return []Finding{{Note: held.Error() + ", so it was not scanned"}}, nil
	}
	return findings, err
}

type serialScan struct {
	buses       *drivers.Buses
	name        string
	mode        serialbus.Mode
	options     SerialOptions
	first, last int
}

func newSerialScan(buses *drivers.Buses, name string, options SerialOptions) (*serialScan, error) {
	s := &serialScan{
		buses:   buses,
		name:    name,
		options: options,
		mode: serialbus.Mode{
			Baud:     cmp.Or(options.Baud, serialbus.DefaultMode.Baud),
			Parity:   cmp.Or(serialbus.ParseParity(options.Parity), serialbus.DefaultMode.Parity),
			StopBits: cmp.Or(options.StopBits, serialbus.DefaultMode.StopBits),
		},
		first: cmp.Or(options.FirstAddress, int(modbuswire.FirstUnit)),
		last:  cmp.Or(options.LastAddress, int(modbuswire.LastUnit)),
	}
	var problems []error
	s.mode.Check(func(key, format string, args ...any) {
		problems = append(problems, fmt.Errorf("%s: %s", key, fmt.Sprintf(format, args...)))
	})
	if s.first < int(modbuswire.FirstUnit) || s.last > int(modbuswire.LastUnit) || s.first > s.last {
		problems = append(problems, fmt.Errorf("%d to %d is not a range of Modbus addresses; they go from 1 to 247", s.first, s.last))
	}
	if problems != nil {
		return nil, OptionError{errors.Join(problems...)}
	}
	return s, nil
}

func (s *serialScan) run(ctx context.Context) ([]Finding, error) {
	port, shared, err := serialbus.Visit(s.buses, s.name, s.mode)
	if err != nil {
		return nil, err
	}
	if shared {
		findings, err := s.sweep(ctx, port)
		note := fmt.Sprintf("modbus sensors are configured on %s, so it was swept at their %v", s.name, port.Mode())
		return append(findings, Finding{Note: note}), err
	}
	port.Leave()

	for _, step := range []func(context.Context) ([]Finding, error){s.listen, s.probe} {
		if findings, err := step(ctx); findings != nil || err != nil {
			return findings, err
		}
	}
	return nil, nil
}

// probe asks for each kind of device in turn. The CO2 sensors are alone on
// their port, so finding one ends the scan.
func (s *serialScan) probe(ctx context.Context) ([]Finding, error) {
	port, _, err := serialbus.Visit(s.buses, s.name, s.mode)
	if err != nil {
		return nil, err
	}
	defer port.Leave()
	if s.mode != serialbus.DefaultMode {
		return s.sweep(ctx, port)
	}

	m, err := winsen.Read(ctx, port)
	if err == nil {
		return []Finding{{Driver: "mhz19", Note: fmt.Sprintf("an MH-Z19, reading %d ppm", m.PPM), Keys: s.keys()}}, nil
	}
	if !errors.Is(err, serialbus.ErrTimeout) {
		return nil, err
	}
	// Whatever went wrong here will show again in the sweep.
	s8 := modbuswire.Client{Line: modbuswire.RTU(s.buses, port), Unit: s8Unit, Timeout: s8Timeout}
	if id, err := s8.Read(ctx, modbuswire.Input, s8SensorID, 2); err == nil {
		note := fmt.Sprintf("a Senseair sensor with ID %X, probably an S8", id)
		return []Finding{{Driver: "senseair-s8", Note: note, Keys: s.keys()}}, nil
	}
	return s.sweep(ctx, port)
}

// sweep reads one register at each address. A refusal proves a device as well
// as a value does.
func (s *serialScan) sweep(ctx context.Context, port *serialbus.Port) ([]Finding, error) {
	var findings []Finding
	line := modbuswire.RTU(s.buses, port)
	for address := s.first; address <= s.last; address++ {
		client := modbuswire.Client{Line: line, Unit: modbuswire.Unit(address), Timeout: sweepTimeout, Priority: serialbus.WhenIdle}
		_, err := client.Read(ctx, modbuswire.Holding, 0, 1)
		switch {
		case modbuswire.Answered(err):
			findings = append(findings, Finding{
				Driver: "modbus",
				Note:   fmt.Sprintf("a Modbus device at address %d; replace the read with the registers in its manual", address),
				Keys: s.keys(append(port.Mode().Keys(),
					fmt.Sprintf("address = %d", address), `read.register = { from = "holding:0" }`)...),
			})
		case errors.Is(err, modbuswire.ErrGarbled):
			findings = append(findings, Finding{Note: err.Error()})
		case errors.Is(err, modbuswire.ErrNoAnswer), errors.As(err, new(modbuswire.Exception)):
		default:
			return findings, err
		}
		if s.options.Progress != nil {
			s.options.Progress(address-s.first+1, s.last-s.first+1)
		}
	}
	return findings, nil
}

func (s *serialScan) keys(more ...string) []string {
	return append([]string{fmt.Sprintf("port = %q", s.name)}, more...)
}
