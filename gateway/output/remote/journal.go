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
func (d *Desk) journal(c protocol.Command, reply protocol.Reply) {
	if reply.OK {
		d.logOf(c).Info(brief(c) + " is done: " + string(reply.Result))
		return
	}
	firstLine, _, _ := strings.Cut(reply.Error, "\n")
	d.logOf(c).Warn(brief(c)+" has failed", "error", errors.New(firstLine))
}

// mention logs a command that did nothing, unless there are too many.
func (d *Desk) mention(c protocol.Command, outcome string, err error) {
	if !d.mentions.take(time.Now()) {
		d.unlogged++
		return
	}
	log := d.logOf(c)
	if d.unlogged > 0 {
		log, d.unlogged = log.With("others_not_logged", d.unlogged), 0
	}
	if err != nil {
		log.Warn(brief(c)+" "+outcome, "error", err)
	} else {
		log.Info(brief(c) + " " + outcome)
	}
}

func (d *Desk) logOf(c protocol.Command) *slog.Logger { return d.log.With("uplink", c.Uplink) }

// brief names a command and its arguments. It leaves out a table's text.
func brief(c protocol.Command) string {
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
