package commission

import (
	"context"
	"errors"

	"roomgate/drivers"
	"roomgate/drivers/scan"
	"roomgate/gateway/platform/cli"
)

// ScanRequest names a serial port, or else I2C buses; none is all of those.
type ScanRequest struct {
	Buses []string
	Muxes []int

	Port                      string
	Baud, StopBits            int
	Parity                    string
	FirstAddress, LastAddress int
}

// ScanNews is a finding, or else how far a sweep has come.
type ScanNews struct {
	Finding     *drivers.Finding
	Done, Total int
}

func scanBuses(ctx context.Context, b bench, r ScanRequest, send func(ScanNews) error) (err error) {
	var findings []drivers.Finding
	if r.Port == "" {
		findings, err = scan.I2C(ctx, b.Buses(), b.Config.Drivers, scan.I2COptions{Paths: r.Buses, Muxes: r.Muxes})
	} else {
		findings, err = scan.Serial(ctx, b.Buses(), b.Config.Drivers, r.Port, scan.SerialOptions{
			Baud: r.Baud, Parity: r.Parity, StopBits: r.StopBits, FirstAddress: r.FirstAddress, LastAddress: r.LastAddress,
			// A caller that has gone also ends ctx.
			Progress: func(done, total int) { _ = send(ScanNews{Done: done, Total: total}) },
		})
	}
	if errors.As(err, new(scan.OptionError)) {
		return cli.Usagef("%w", err)
	}
	for _, finding := range findings {
		if err := send(ScanNews{Finding: &finding}); err != nil {
			return err
		}
	}
	return err
}
