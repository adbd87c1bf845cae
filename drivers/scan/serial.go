package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/modbuswire"
	"roomgate/drivers/internal/serialbus"
)

const (
	// listenTime lets a board restart, and print more than its first line.
	listenTime = 6 * time.Second
	fastBaud   = 115200
	// glitchBytes is how many bytes opening a quiet port may produce.
	glitchBytes    = 4
	maxListenBytes = 64 << 10
)

// SerialProbe recognises a driver's device on a serial port, by one of these
// functions. They are listed in the order of the scan's steps, and return the
// zero finding where there is no such device.
type SerialProbe struct {
	// Listen looks at what the port has received unasked.
	Listen func(input []byte) drivers.Finding
	// Ask is for a device that has a port to itself, at 9600 8N1.
	Ask func(context.Context, *serialbus.Port) (drivers.Finding, error)
	// AskAddress is for devices that share a line, and is called for each
	// address. It must give way to running sensors, by [serialbus.WhenIdle].
	AskAddress func(ctx context.Context, port *serialbus.Port, address int) (drivers.Finding, error)
}

// Medium is "serial".
func (SerialProbe) Medium() string { return "serial" }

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
	Progress func(done, total int) `json:"-"`
}

// Serial finds the devices on a port. It listens first, and sends nothing if
// something is talking.
//
// On a port that sensors share, it sweeps between their requests and at their
// settings; one that a sensor has to itself it leaves alone. A finding without
// a driver says so. With an error come the findings so far.
func Serial(ctx context.Context, buses *drivers.Buses, available []drivers.Driver, name string, options SerialOptions) ([]drivers.Finding, error) {
	s := &serialScan{
		probes: probesOf[SerialProbe](available), name: name, options: options,
		mode: serialbus.Mode{
			Baud:     cmp.Or(options.Baud, serialbus.DefaultMode.Baud),
			Parity:   cmp.Or(serialbus.ParseParity(options.Parity), serialbus.DefaultMode.Parity),
			StopBits: cmp.Or(options.StopBits, serialbus.DefaultMode.StopBits),
		},
		first: cmp.Or(options.FirstAddress, int(modbuswire.FirstUnit)),
		last:  cmp.Or(options.LastAddress, int(modbuswire.LastUnit)),
	}
	if err := s.check(); err != nil {
		return nil, OptionError{err}
	}
	port, sharedWith, err := serialbus.Reserve(buses, name)
	if err != nil {
		return []drivers.Finding{{Note: err.Error() + ", so it was not scanned"}}, nil //nolint:nilerr // That is the finding.
	}
	defer port.EndScan()
	if sharedWith != "" {
		err = s.sweep(ctx, port)
		s.report(drivers.Finding{Note: fmt.Sprintf("%s sensors are configured on %s, so it was swept at their %v", sharedWith, name, port.Mode())})
		return s.findings, err
	}
	err = s.listen(ctx, port)
	if err == nil && s.findings == nil {
		err = s.ask(ctx, port)
	}
	return s.findings, err
}

type serialScan struct {
	probes      []SerialProbe
	name        string
	mode        serialbus.Mode
	options     SerialOptions
	first, last int
	findings    []drivers.Finding
}

func (s *serialScan) check() (problems error) {
	s.mode.Check(func(key, format string, args ...any) {
		problems = errors.Join(problems, fmt.Errorf("%s: %s", key, fmt.Sprintf(format, args...)))
	})
	if s.first < int(modbuswire.FirstUnit) || s.last > int(modbuswire.LastUnit) || s.first > s.last {
		return errors.Join(problems, fmt.Errorf("%d to %d is not a range of Modbus addresses; they go from 1 to 247", s.first, s.last))
	}
	return problems
}

// listen reports anything that speaks unasked.
func (s *serialScan) listen(ctx context.Context, port *serialbus.Port) error {
	modes := []serialbus.Mode{s.mode}
	if s.options.Baud == 0 {
		modes = append(modes, serialbus.Mode{Baud: fastBaud, Parity: s.mode.Parity, StopBits: s.mode.StopBits})
	}
	var unknown drivers.Finding
	for _, mode := range modes {
		port.Reset(mode)
		input, err := record(ctx, port)
		if err != nil {
			return err
		}
		for _, probe := range s.probes {
			if probe.Listen != nil {
				s.report(probe.Listen(input), mode.Keys()...)
			}
			if s.findings != nil {
				return nil
			}
		}
		if len(input) > glitchBytes && unknown.Note == "" {
			unknown.Note = fmt.Sprintf("something on %s sends unasked (%.24q at %v), so nothing was sent to it; "+
				"it may be a board at another baud rate, or another Modbus master", s.name, input, mode)
		}
	}
	s.report(unknown)
	return nil
}

func record(ctx context.Context, port *serialbus.Port) ([]byte, error) {
	turn, err := port.Take(ctx, serialbus.InOrder)
	if err != nil {
		return nil, err
	}
	defer turn.Release()
	input, err := turn.Gather(ctx, listenTime, maxListenBytes, func([]byte) bool { return false })
	if !errors.Is(err, serialbus.ErrTimeout) {
		return nil, err
	}
	return input, nil
}

// ask sweeps the addresses only if no device answers that has a port to itself.
func (s *serialScan) ask(ctx context.Context, port *serialbus.Port) error {
	port.Reset(s.mode)
	for _, probe := range s.probes {
		if probe.Ask == nil || s.mode != serialbus.DefaultMode {
			continue
		}
		finding, err := probe.Ask(ctx, port)
		if err != nil {
			return err
		}
		if finding.Note != "" {
			s.report(finding)
			return nil
		}
	}
	return s.sweep(ctx, port)
}

func (s *serialScan) sweep(ctx context.Context, port *serialbus.Port) error {
	for address := s.first; address <= s.last; address++ {
		for _, probe := range s.probes {
			if probe.AskAddress == nil {
				continue
			}
			finding, err := probe.AskAddress(ctx, port, address)
			if err != nil {
				return err
			}
			s.report(finding, port.Mode().Keys()...)
		}
		if s.options.Progress != nil {
			s.options.Progress(address-s.first+1, s.last-s.first+1)
		}
	}
	return nil
}

// report adds a finding, unless it is the zero one, with the keys of its port.
func (s *serialScan) report(finding drivers.Finding, modeKeys ...string) {
	if finding.Driver != "" {
		finding.Keys = slices.Concat([]string{fmt.Sprintf("port = %q", s.name)}, modeKeys, finding.Keys)
	}
	if finding.Note != "" {
		s.findings = append(s.findings, finding)
	}
}
