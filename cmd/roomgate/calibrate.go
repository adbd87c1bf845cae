package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"roomgate/gateway/input/commission"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// The concentrations that any of the sensors can be calibrated to.
const leastPPM, mostPPM = 350, 2000

func calibrateCommand(g *globals) *cobra.Command {
	var o commission.CalibrateOptions
	var yes bool
	cmd := &cobra.Command{
		Use:     "calibrate SENSOR",
		Short:   "Recalibrate a CO2 sensor in air of a known concentration",
		Long:    "It asks first, as the change is permanent.\n" + besideDaemon,
		Example: "sudo roomgate calibrate lab-co2 --ppm 420",
		RunE: func(cmd *cobra.Command, operands []string) error {
			o.Sensor = record.ID(operands[0])
			return runCalibrate(cmd, g, o, yes)
		},
	}
	flags := cmd.Flags()
	wholeNumber(flags, &o.PPM, "ppm", 1, "the `concentration` of CO2 around the sensor; about 420 outdoors")
	flags.BoolVar(&yes, "yes", false, "do not ask")
	return cmd
}

func runCalibrate(cmd *cobra.Command, g *globals, o commission.CalibrateOptions, yes bool) error {
	if o.PPM < leastPPM || o.PPM > mostPPM {
		return cli.Usagef("say how much CO2 the air holds, from %d to %d, such as --ppm 420 outdoors", leastPPM, mostPPM)
	}
	show := func(update commission.CalibrateUpdate) (err error) {
		if update.Waiting != "" {
			cmd.PrintErrln("waiting:", update.Waiting)
		} else {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), update.Outcome)
		}
		return err
	}
	o.OnlyCheck = true
	if err := g.commission().Calibrate(cmd.Context(), o, show); err != nil {
		return err
	}
	if !yes && !confirmCalibration(cmd, o) {
		return errors.New("nothing was changed; answer yes, or give --yes")
	}
	o.OnlyCheck = false
	return g.commission().Calibrate(cmd.Context(), o, show)
}

func confirmCalibration(cmd *cobra.Command, o commission.CalibrateOptions) bool {
	cmd.PrintErrf("This changes %s for good. It must have run for 20 minutes in steady air of %d ppm, with nobody\n"+
		"breathing near it. Calibrate now? [y/N] ", o.Sensor, o.PPM)
	answer, _ := cli.Interruptible(cmd.Context(), func() (string, error) { return bufio.NewReader(cmd.InOrStdin()).ReadString('\n') })
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
