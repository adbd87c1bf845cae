package commission

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"roomgate/gateway/config"
	probe "roomgate/gateway/input/commission"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// The concentrations that any of the sensors can be calibrated to.
const leastPPM, mostPPM = 350, 2000

// CalibrateOptions are what Calibrate takes.
type CalibrateOptions struct {
	Options
	Sensor string
	// PPM is the CO2 in the air around the sensor.
	PPM int
	// Yes skips the question.
	Yes bool
	// Stdin gives the answer to it.
	Stdin io.Reader
}

// Calibrate does a forced recalibration of a CO2 sensor, after asking.
func Calibrate(ctx context.Context, o CalibrateOptions) error {
	if o.PPM < leastPPM || o.PPM > mostPPM {
		return cli.Usagef("say how much CO2 the air holds, from %d to %d, such as --ppm 420 outdoors", leastPPM, mostPPM)
	}
	stateDir, err := config.StateDir(o.Config)
	if err != nil {
		return err
	}
	request := probe.CalibrateRequest{Sensor: record.ID(o.Sensor), PPM: o.PPM, OnlyCheck: true}
	calibrate := func() error {
		return probe.Calibrate.Do(ctx, stateDir, o.load, request, func(news probe.CalibrateNews) (err error) {
			if news.Waiting != "" {
				_, err = fmt.Fprintln(o.Stderr, "waiting:", news.Waiting)
			} else {
				_, err = fmt.Fprintln(o.Stdout, news.Outcome)
			}
			return err
		})
	}
	if err := calibrate(); err != nil {
		return err
	}
	if !o.Yes && !o.confirm(ctx) {
		return errors.New("nothing was changed; answer yes, or give --yes")
	}
	request.OnlyCheck = false
	return calibrate()
}

func (o CalibrateOptions) confirm(ctx context.Context) bool {
	fmt.Fprintf(o.Stderr, "This changes %s for good. It must have run for 20 minutes in steady air of %d ppm, with nobody\n"+
		"breathing near it. Calibrate now? [y/N] ", o.Sensor, o.PPM)
	answered := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(o.Stdin).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
