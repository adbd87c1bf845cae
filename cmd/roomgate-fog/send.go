package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"roomgate/cmd/roomgate-fog/internal/server"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/clock"
	"roomgate/gateway/platform/text"
	"roomgate/gateway/platform/tomlfile"
)

// longestTimeout is how far ahead a command may expire.
const longestTimeout = 10 * time.Minute

// operands holds what follows each kind of command.
var operands = map[protocol.Verb]string{
	protocol.Describe: "", protocol.Resend: "FROM TO [ROOM]", protocol.DeploySensor: "FILE.toml",
	protocol.RemoveSensor: "SENSOR", protocol.PauseSensor: "SENSOR", protocol.ResumeSensor: "SENSOR",
	protocol.InstallModel: "ROOM FILE.model", protocol.SetOutput: "OUTPUT VALUE",
}

func sendCommand(f *server.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send GATEWAY COMMAND [ARGUMENT|FILE...]",
		Short: "Send a command to a gateway, and print the reply",
		Long: "It goes through the running collector, or else straight to the broker that the\n" +
			"collector would join. The exit status is 1 if the gateway refuses or does not reply.\n" +
			"A gateway refuses each kind that changes anything, until its configuration allows it.\n\n" +
			"A time is 2026-03-02T09:15:00Z, a local date, 6h for six hours ago, or now.\n\nCOMMAND is one of:",
		Example: "sudo roomgate-fog send gw-1 resend 6h now\nsudo roomgate-fog send gw-1 set_output lab-setpoint 21.5",
		Args:    cobra.ArbitraryArgs, // parseCommand knows what each kind takes.
	}
	for _, verb := range slices.Sorted(maps.Keys(operands)) {
		cmd.Long += "\n  " + strings.TrimSpace(string(verb)+" "+operands[verb])
	}
	timeout := new(30 * time.Second)
	cli.Duration(cmd.Flags(), timeout, "timeout", "the `time` for which the command holds and the reply is awaited")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		command, err := parseCommand(args, *timeout)
		if err != nil {
			return cli.Usagef("%w", err)
		}
		reply, err := server.Send(cmd.Context(), *f, record.ID(args[0]), command)
		if err != nil {
			return err
		}
		if err := cli.WriteJSON(cmd.OutOrStdout(), reply); err != nil || reply.OK {
			return err
		}
		return fmt.Errorf("%s refused: %s", args[0], text.Printable(cmp.Or(reply.Error, "it gave no reason")))
	}
	return withJoinFlags(cmd, f)
}

// parseCommand reads a gateway's id, the kind of command, and its operands.
func parseCommand(args []string, timeout time.Duration) (c protocol.Command, err error) {
	kinds := list(slices.Sorted(maps.Keys(operands)))
	switch {
	case len(args) == 0:
		return c, errors.New("GATEWAY is missing; `roomgate-fog status` lists them")
	case !record.ID(args[0]).Valid():
		return c, fmt.Errorf("%.70q is no gateway's id; `roomgate-fog status` lists them", args[0])
	case timeout <= 0 || timeout > longestTimeout:
		return c, fmt.Errorf("--timeout must be over 0 and at most %v", longestTimeout)
	case len(args) == 1:
		return c, errors.New("COMMAND is missing; use one of: " + kinds)
	}
	c.Command = protocol.Verb(strings.ReplaceAll(args[1], "-", "_"))
	form, known := operands[c.Command]
	if !known {
		return c, fmt.Errorf("there is no command %.70q; use one of: %s", args[1], kinds)
	}
	names, given := strings.Fields(form), args[2:]
	if len(given) > len(names) || len(given) < len(names)-strings.Count(form, "[") {
		return c, fmt.Errorf("write it as: roomgate-fog send GATEWAY %s %s", c.Command, form)
	}
	for i, word := range given {
		if err := setOperand(&c, strings.Trim(names[i], "[]"), word); err != nil {
			return c, err
		}
	}
	c.ID, c.Expires = record.ID(rand.Text()), time.Now().Add(timeout).UTC()
	c.From, c.To = c.From.UTC(), c.To.UTC()
	return c, c.Check()
}

func setOperand(c *protocol.Command, name, word string) (err error) {
	switch name {
	case "FROM":
		c.From, err = clock.ParseTime(word, time.Now())
	case "TO":
		c.To, err = clock.ParseTime(word, time.Now())
	case "ROOM":
		c.Room = record.ID(word)
	case "SENSOR":
		c.Sensor = record.ID(word)
	case "OUTPUT":
		c.Output = record.ID(word)
	case "FILE.model":
		c.Model, err = readFile(word, protocol.MaxModel)
	case "FILE.toml":
		var content []byte
		content, err = readFile(word, protocol.MaxTOML)
		c.TOML = string(content)
	case "VALUE":
		c.Value = new(float64)
		if *c.Value, err = strconv.ParseFloat(word, 64); err != nil {
			err = fmt.Errorf("%.40q is no number; write it like 21.5", word)
		}
	}
	return err
}

func readFile(path string, limit int) ([]byte, error) {
	content, err := tomlfile.ReadUpTo(path, limit+1)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, tomlfile.WhyUnreadable(err))
	}
	if len(content) == 0 || len(content) > limit {
		return nil, fmt.Errorf("%s is empty or longer than %d KiB; is it the right file?", path, limit>>10)
	}
	return content, nil
}
