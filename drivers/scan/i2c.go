package scan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
)

// I2CProbe recognises a driver's chip.
type I2CProbe struct {
	// Addresses are those that the chip can have.
	Addresses []i2cbus.Address
	// First puts the probe before the others at an address, which would upset its chip.
	First bool
	// Identify returns the zero finding for a chip of another kind. After that,
	// or a session that fails with [i2cbus.ErrNoAnswer], the next probe is tried.
	// After [i2cbus.ErrChecksum] none is, as the chip may be this probe's after all.
	Identify func(*i2cbus.Session) drivers.Finding
}

// Medium is "i2c".
func (I2CProbe) Medium() string { return "i2c" }

// I2COptions says where to look. The zero value is every /dev/i2c-N, and
// behind the multiplexers that configured sensors use.
type I2COptions struct {
	// Paths are the only buses to scan.
	Paths []string
	// Muxes are the addresses of further multiplexers.
	Muxes []int
}

// I2C identifies the chips on I2C buses.
//
// Only addresses at which a probe looks for its chip are probed. One that a
// sensor has claimed in buses, or a kernel driver holds, is reported without
// a driver and left alone. A bus that fails does not stop the others, so there
// may be findings along with an error.
func I2C(ctx context.Context, buses *drivers.Buses, available []drivers.Driver, options I2COptions) ([]drivers.Finding, error) {
	var named []i2cbus.Address
	for _, mux := range options.Muxes {
		if mux < int(i2cbus.FirstMux) || mux > int(i2cbus.LastMux) {
			return nil, OptionError{fmt.Errorf("%#x is not the address of a TCA9548A; use %s to %s", mux, i2cbus.FirstMux, i2cbus.LastMux)}
		}
		named = append(named, i2cbus.Address(mux))
	}
	paths, err := i2cPaths(options.Paths)
	if err != nil {
		return nil, err
	}
	var findings []drivers.Finding
	var errs []error
	unseen := slices.Clone(named)
	for _, path := range paths {
		scan := &i2cScan{path: path, bus: i2cbus.Borrow(buses, path), probes: probesByAddress(available)}
		errs = append(errs, scan.run(ctx, named))
		findings = append(findings, scan.findings...)
		if ctx.Err() != nil {
			return findings, ctx.Err()
		}
		unseen = slices.DeleteFunc(unseen, func(mux i2cbus.Address) bool { return slices.Contains(scan.muxes, mux) })
	}
	for _, mux := range unseen {
		errs = append(errs, fmt.Errorf("no multiplexer was found at %s; check its wiring and address pins", mux))
	}
	return findings, errors.Join(errs...)
}

func i2cPaths(texts []string) ([]i2cbus.Path, error) {
	if len(texts) == 0 {
		return i2cbus.Paths()
	}
	var paths []i2cbus.Path
	for _, text := range texts {
		path, err := i2cbus.ParsePath(text)
		if err != nil {
			return nil, OptionError{err}
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func probesByAddress(available []drivers.Driver) map[i2cbus.Address][]I2CProbe {
	probes := map[i2cbus.Address][]I2CProbe{}
	for _, probe := range append(probesOf[I2CProbe](available), muxProbe) {
		for _, address := range probe.Addresses {
			if probe.First {
				probes[address] = slices.Insert(probes[address], 0, probe)
			} else {
				probes[address] = append(probes[address], probe)
			}
		}
	}
	return probes
}

// muxProbe only reads, since any write switches a multiplexer's channels. At
// 0x76 and 0x77 it is left to the probes of the sensors that are usual there.
var muxProbe = I2CProbe{
	Addresses: []i2cbus.Address{0x70, 0x71, 0x72, 0x73, 0x74, 0x75},
	First:     true,
	Identify:  func(chip *i2cbus.Session) drivers.Finding { return PossibleMux(chip.Read(1)[0]) },
}

// PossibleMux is the finding for what may be a multiplexer with this control register.
func PossibleMux(control byte) drivers.Finding {
	note := "perhaps a TCA9548A multiplexer; name it as one to scan behind it"
	if control != 0 {
		note += ", for if so it has channels open and their chips seem to be on the bus itself"
	}
	return drivers.Finding{Note: note}
}

// i2cScan is the scan of one bus.
type i2cScan struct {
	path     i2cbus.Path
	bus      *i2cbus.Bus
	probes   map[i2cbus.Address][]I2CProbe
	findings []drivers.Finding
	muxes    []i2cbus.Address
	// upstream addresses answer on every channel of a multiplexer.
	upstream []i2cbus.Address
}

func (s *i2cScan) run(ctx context.Context, named []i2cbus.Address) error {
	for mux := i2cbus.FirstMux; mux <= i2cbus.LastMux; mux++ {
		at := i2cbus.Location{Address: mux}
		if slices.Contains(s.bus.Muxes(), mux) || slices.Contains(named, mux) && s.holder(at) == "" {
			if err := s.addMux(ctx, at); err != nil {
				return err
			}
		}
	}
	// The bus itself comes first, then each channel of each multiplexer.
	segments := []i2cbus.Location{{Mux: i2cbus.NoMux}}
	for _, mux := range s.muxes {
		for channel := range i2cbus.MuxChannels {
			segments = append(segments, i2cbus.Location{Mux: mux, Channel: channel})
		}
	}
	for _, at := range segments {
		for _, at.Address = range slices.Sorted(maps.Keys(s.probes)) {
			finding, err := s.identify(ctx, at)
			if err != nil {
				return err
			}
			if finding.Note != "" {
				s.report(at, finding)
			}
		}
	}
	return nil
}

// i2cProbeTimeout is far longer than any probe, so it means a stuck bus.
const i2cProbeTimeout = 3 * time.Second

// addMux closes a multiplexer's channels, so that chips behind it do not seem upstream.
func (s *i2cScan) addMux(ctx context.Context, at i2cbus.Location) error {
	ctx, cancel := context.WithTimeout(ctx, i2cProbeTimeout)
	defer cancel()
	mux := s.bus.Device(at).Begin(ctx)
	mux.Write(0)
	switch {
	case mux.Err == nil:
		s.muxes = append(s.muxes, at.Address)
		s.report(at, drivers.Finding{Note: "a multiplexer, whose channels are scanned too"})
	case !errors.Is(mux.Err, i2cbus.ErrNoAnswer):
		return mux.Err
	case slices.Contains(s.bus.Muxes(), at.Address):
		s.report(at, drivers.Finding{Note: "the configured multiplexer does not answer"})
	}
	return nil
}

var unknownChip = drivers.Finding{Note: "something answers that is no supported chip, or its replies are damaged"}

func (s *i2cScan) identify(ctx context.Context, at i2cbus.Location) (result drivers.Finding, err error) {
	if slices.Contains(s.upstream, at.Address) {
		return result, nil
	}
	if holder := s.holder(at); holder != "" {
		return drivers.Finding{Note: "in use by " + holder + ", so not probed"}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, i2cProbeTimeout)
	defer cancel()
	for _, probe := range s.probes[at.Address] {
		chip := s.bus.Device(at).Begin(ctx)
		finding := probe.Identify(chip)
		switch {
		case errors.Is(chip.Err, i2cbus.ErrNoAnswer):
		case errors.Is(chip.Err, i2cbus.ErrChecksum):
			return unknownChip, nil
		case chip.Err != nil || finding.Note != "":
			return finding, chip.Err
		default:
			result = unknownChip
		}
	}
	return result, nil
}

func (s *i2cScan) holder(at i2cbus.Location) string {
	if driver := s.bus.Claimant(at); driver != "" {
		return "a configured " + driver + " sensor"
	}
	if driver := s.path.KernelDriver(at.Address); driver != "" {
		return "the kernel's " + driver + " driver"
	}
	return ""
}

// report adds a finding, with its location.
func (s *i2cScan) report(at i2cbus.Location, finding drivers.Finding) {
	finding.Note = fmt.Sprintf("%s: %s", s.bus.Device(at), finding.Note)
	keys := []string{fmt.Sprintf("bus = %q", s.path), "address = " + at.Address.String()}
	if at.Mux == i2cbus.NoMux {
		s.upstream = append(s.upstream, at.Address)
	} else {
		keys = append(keys, "mux = "+at.Mux.String(), fmt.Sprintf("mux_channel = %d", at.Channel))
	}
	if finding.Driver != "" {
		finding.Keys = append(keys, finding.Keys...)
	}
	s.findings = append(s.findings, finding)
}
