package replay

import (
	"bytes"
	"fmt"
	"io"

	"roomgate/gateway/analysis/planning/chart"
	"roomgate/gateway/platform/cli"
)

// present writes a report for people or programs, and its chart to the file
// svg, if that is named. The file "-" takes the report's place on Stdout.
func present[Report any](o Options, svg string, report Report, c chart.Chart, writeText func(io.Writer) error) error {
	if svg == "-" && o.JSON {
		return cli.Usagef("--json and --svg both want standard output; name a file for the chart, as in --svg chart.svg")
	} else if svg == "-" {
		return c.WriteSVG(o.Stdout)
	}
	if svg != "" {
		var drawn bytes.Buffer
		_ = c.WriteSVG(&drawn) // A buffer takes all.
		if err := writeAtomically(svg, drawn.Bytes()); err != nil {
			return fmt.Errorf("write the chart: %w", err)
		}
	}
	if o.JSON {
		return cli.WriteJSON(o.Stdout, report)
	}
	return writeText(o.Stdout)
}
