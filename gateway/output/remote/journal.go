package remote

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"roomgate/gateway/model/protocol"
)

// journal logs a command that got to act. None of those is ever left out.
func (x *Executor) journal(c protocol.Command, reply protocol.Reply) {
	if reply.OK {
		x.logOf(c).Info(describe(c) + " is done: " + string(reply.Result))
		return
	}
	firstLine, _, _ := strings.Cut(reply.Error, "\n")
	x.logOf(c).Warn(describe(c)+" has failed", "error", errors.New(firstLine))
}

// logIgnored logs a command that did nothing, unless there are too many.
func (x *Executor) logIgnored(c protocol.Command, outcome string, err error) {
	if !x.ignoredLines.Allow() {
		x.unlogged++
		return
	}
	log := x.logOf(c)
	if x.unlogged > 0 {
		log, x.unlogged = log.With("others_not_logged", x.unlogged), 0
	}
	if err != nil {
		log.Warn(describe(c)+" "+outcome, "error", err)
	} else {
		log.Info(describe(c) + " " + outcome)
	}
}

func (x *Executor) logOf(c protocol.Command) *slog.Logger { return x.log.With("uplink", c.Uplink) }

// describe names a command and its arguments. It leaves out a table's text.
func describe(c protocol.Command) string {
	arguments := string(c.Sensor)
	switch c.Command {
	case protocol.Resend:
		arguments = c.From.UTC().Format(time.RFC3339) + " to " + c.To.UTC().Format(time.RFC3339)
		if c.Room != "" {
			arguments += " of " + string(c.Room)
		}
	case protocol.DeploySensor:
		arguments = fmt.Sprintf("%d bytes", len(c.TOML))
	case protocol.InstallModel:
		arguments = fmt.Sprintf("%s for %s", modelName(c.Model), c.Room)
	case protocol.SetOutput:
		arguments = fmt.Sprintf("%s = %g", c.Output, *c.Value)
	}
	return fmt.Sprintf("command %s (%s %s)", c.ID, c.Command, arguments)
}
