package main

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

func writeOverview(w io.Writer) {
	fmt.Fprint(w, "roomgate reads building sensors, joins their readings by room and time, estimates\n"+
		"occupancy, and forwards the result over MQTT.\n\nUsage:\n  roomgate COMMAND [flags]\n\nCommands:\n")
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, c := range commands {
		fmt.Fprintf(table, "  %s\t%s\n", c.name, c.summary)
	}
	table.Flush()
	fmt.Fprint(w, "\nExample:\n  roomgate check --config roomgate.toml\n\nEach command has --help.\n")
}

func (c command) writeHelp(w io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(w, "%s.\n", c.summary)
	if c.details != "" {
		fmt.Fprintf(w, "\n%s\n", c.details)
	}
	fmt.Fprintf(w, "\nUsage:\n  %s\n\nFlags:\n", strings.TrimSpace("roomgate "+c.name+" [flags] "+c.operands))
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	flags.VisitAll(func(f *flag.Flag) {
		synopsis, usage := describeFlag(f)
		fmt.Fprintf(table, "  %s\t%s\n", synopsis, usage)
	})
	table.Flush()
	fmt.Fprintf(w, "\nExample:\n  %s\n", strings.Join(c.examples, "\n  "))
}

func describeFlag(f *flag.Flag) (synopsis, usage string) {
	value, usage := flag.UnquoteUsage(f)
	if !slices.Contains([]string{"", "0", "0s", "false"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value)), usage
}
