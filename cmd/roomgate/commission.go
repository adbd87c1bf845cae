package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"roomgate/gateway/commission"
)

const besideDaemon = "It is safe beside a running gateway, which then does the work."

func (g *globals) commission(cmd *cobra.Command) commission.Options {
	return commission.Options{Config: g.config, JSON: g.json, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()}
}

func scanCommand(g *globals) *cobra.Command {
	var o commission.ScanOptions
	cmd := &cobra.Command{
		Use:     "scan",
		Short:   "Find sensors, and print their [[sensor]] tables",
		Long:    "It looks on every I2C bus, or on the one serial port named.\n" + besideDaemon,
		Example: "sudo roomgate scan --room lab\nsudo roomgate scan --port /dev/ttyUSB0 --baud 19200 --addresses 1-32",
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Options = g.commission(cmd)
			return commission.Scan(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Room, "room", "", "the room `id` to put in the tables (default the first one configured)")
	flags.Func("bus", "look only on this I2C `device`; may be repeated", func(path string) error {
		o.Buses = append(o.Buses, path)
		return nil
	})
	flags.Func("mux", "also look behind the TCA9548A at this `address`, such as 0x70; may be repeated", func(text string) error {
		address, err := strconv.ParseUint(text, 0, 7)
		if o.Muxes = append(o.Muxes, int(address)); err != nil || address < 0x70 || address > 0x77 {
			return errors.New("it must be 0x70 to 0x77")
		}
		return nil
	})
	flags.StringVar(&o.Port, "port", "", "look on this serial `device` instead")
	wholeNumber(flags, &o.Baud, "baud", 300, "the port's `rate` (default 9600; it also listens at 115200)")
	flags.StringVar(&o.Parity, "parity", "", "the port's `parity`: none (the default), even or odd")
	wholeNumber(flags, &o.StopBits, "stop-bits", 1, "the port's `number` of stop bits (default 1)")
	flags.Func("addresses", "the `range` of Modbus addresses to sweep (default 1-247)", func(text string) error {
		first, last, isRange := strings.Cut(text, "-")
		if !isRange {
			last = first
		}
		o.FirstAddress, _ = strconv.Atoi(first)
		if o.LastAddress, _ = strconv.Atoi(last); o.FirstAddress < 1 || o.LastAddress < o.FirstAddress || o.LastAddress > 247 {
			return errors.New("write it as 1-32, within 1 to 247")
		}
		return nil
	})
	return g.withJSON(cmd)
}

func readCommand(g *globals) *cobra.Command {
	var o commission.ReadOptions
	cmd := &cobra.Command{
		Use:     "read [SENSOR]",
		Short:   "Show the live values of one sensor, or of all",
		Long:    besideDaemon,
		Example: "sudo roomgate read --trace lab-co2",
		RunE: func(cmd *cobra.Command, operands []string) error {
			o.Options, o.Sensor = g.commission(cmd), strings.Join(operands, "")
			return commission.Read(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.Trace, "trace", false, "also show the raw bytes")
	flags.BoolVar(&o.Watch, "watch", false, "go on until Ctrl-C")
	flags.DurationVar(&o.Wait, "wait", 10*time.Second, "the `duration` to wait for a sensor that is not ready or has not spoken")
	return g.withJSON(cmd)
}

func calibrateCommand(g *globals) *cobra.Command {
	var o commission.CalibrateOptions
	cmd := &cobra.Command{
		Use:     "calibrate SENSOR",
		Short:   "Recalibrate a CO2 sensor in air of a known concentration",
		Long:    "It asks first, as the change is permanent.\n" + besideDaemon,
		Example: "sudo roomgate calibrate lab-co2 --ppm 420",
		RunE: func(cmd *cobra.Command, operands []string) error {
			o.Options, o.Sensor, o.Stdin = g.commission(cmd), operands[0], cmd.InOrStdin()
			return commission.Calibrate(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	wholeNumber(flags, &o.PPM, "ppm", 1, "the `concentration` of CO2 around the sensor; about 420 outdoors")
	flags.BoolVar(&o.Yes, "yes", false, "do not ask")
	return cmd
}
