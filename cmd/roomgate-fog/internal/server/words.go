package server

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
)

// operands holds what follows each kind of command.
var operands = map[protocol.Verb]string{
	protocol.Describe: "", protocol.Resend: "FROM TO [ROOM]", protocol.DeploySensor: "FILE.toml",
	protocol.RemoveSensor: "SENSOR", protocol.PauseSensor: "SENSOR", protocol.ResumeSensor: "SENSOR",
	protocol.InstallModel: "ROOM FILE.model", protocol.SetOutput: "OUTPUT VALUE",
}

func parseWords(words []string) (c protocol.Command, err error) {
	kinds := list(slices.Sorted(maps.Keys(operands)))
	if len(words) == 0 {
		return c, errors.New("COMMAND is missing; use one of: " + kinds)
	}
	c.Command = protocol.Verb(strings.ReplaceAll(words[0], "-", "_"))
	form, known := operands[c.Command]
	if !known {
		return c, fmt.Errorf("there is no command %.70q; use one of: %s", words[0], kinds)
	}
	names, given := strings.Fields(form), words[1:]
	if len(given) > len(names) || len(given) < len(names)-strings.Count(form, "[") {
		return c, fmt.Errorf("write it as: roomgate-fog send GATEWAY %s %s", c.Command, form)
	}
	for i := 0; i < len(given) && err == nil; i++ {
		err = setOperand(&c, strings.Trim(names[i], "[]"), given[i])
	}
	return c, err
}

func setOperand(c *protocol.Command, name, text string) (err error) {
	switch name {
	case "FROM":
		c.From, err = parseTime(text)
	case "TO":
		c.To, err = parseTime(text)
	case "ROOM":
		c.Room = record.ID(text)
	case "SENSOR":
		c.Sensor = record.ID(text)
	case "OUTPUT":
		c.Output = record.ID(text)
	case "FILE.model":
		c.Model, err = readUpTo(text, protocol.MaxModel)
	case "FILE.toml":
		var content []byte
		content, err = readUpTo(text, protocol.MaxTOML)
		c.TOML = string(content)
	case "VALUE":
		c.Value = new(float64)
		if *c.Value, err = strconv.ParseFloat(text, 64); err != nil {
			err = fmt.Errorf("%.40q is no number; write it like 21.5", text)
		}
	}
	return err
}

// parseTime reads a time, a local date, or how long ago.
func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t.UTC(), nil
		}
	}
	if ago, err := clock.ParseDuration(text); err == nil || text == "now" {
		return time.Now().Add(-ago).UTC(), nil
	}
	return time.Time{}, fmt.Errorf("%.40q is no time; write it like 2026-03-02T09:15:00Z, 2026-03-02, 6h for six hours ago, or now", text)
}

func readUpTo(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err == nil && (len(content) == 0 || int64(len(content)) > limit) {
		err = fmt.Errorf("%s is empty or longer than %d KiB; is it the right file?", path, limit>>10)
	}
	return content, err
}
