package main

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"roomgate/gateway"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
)

func replayCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run CSV or xlsx files through the pipeline, and print a record a line",
		Long: "A file is long (time,room,quantity,value, and optionally unit and arrival) or wide\n" +
			"(time, then a column for each quantity). With --config, rooms take their settings\nfrom there. " +
			"A summary goes to standard error.",
		Example: "roomgate replay --interval 5m --volume 240m3 trends.csv",
	}
	var buffer int
	source := sourceFlags(cmd)
	cmd.Flags().StringVar(&source.modelFlag, "model", "", "estimate with this model `file`")
	wholeNumber(cmd.Flags(), &buffer, "buffer", 1, "the `number` of readings held in memory (default 10000)")
	publish := cmd.Flags().Bool("publish", false, "also send the records to the configured uplinks, as gateway ID-replay")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if err := g.openSource(cmd, source, files, *publish); err != nil {
			return err
		}
		if *publish && len(source.Config.Uplinks) == 0 {
			return cli.Usagef("--publish needs an [[uplink]] in the configuration")
		}
		r, err := source.ReadFiles()
		if err != nil {
			return err
		}
		r.Setup.Ordering.Buffer = cmp.Or(buffer, r.Setup.Ordering.Buffer)
		r.UseModel(source.model)
		if *publish {
			gateway.PublishReplay(r, source.Config)
		}
		sum, err := r.WriteRecords(cmd.Context(), cmd.OutOrStdout())
		if err != nil {
			return err
		}
		if g.json {
			return json.NewEncoder(cmd.ErrOrStderr()).Encode(sum)
		}
		_, err = fmt.Fprintf(cmd.ErrOrStderr(), "%s (%d whole, %d late) and %s from %s: %s\n", text.Count(sum.Transactions, "transaction"),
			sum.Whole, sum.Late, text.Count(sum.Revisions, "revision"), text.Count(r.Count, "reading"), sum.Counters)
		return err
	}
	return g.withJSON(cmd)
}
