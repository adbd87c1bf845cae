package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
	"roomgate/gateway/status"
	"roomgate/store"
)

type statusText record.Status

func (s statusText) writeText(w io.Writer) error {
	clock := "trusted"
	if !s.ClockTrusted {
		clock = "not synchronised"
	}
	_, err := fmt.Fprintf(w, "%s: roomgate %s, up %v, clock %s\n", s.Gateway, s.Version, time.Duration(s.Uptime)*time.Second, clock)
	for _, table := range [][][]string{s.roomTable(), s.sensorTable(), s.linkTable()} {
		if len(table) > 1 {
			fmt.Fprintln(w)
			err = errors.Join(err, cli.WriteTable(w, table))
		}
	}
	fmt.Fprintf(w, "\nBacklog:  %s\nWaiting:  %s in memory, %d on disk\nReadings: %s\n", text.Count(s.Backlog, "record"),
		text.Count(s.Waiting.InMemory, "reading"), s.Waiting.OnDisk, s.Counters)
	fmt.Fprintf(w, "Store:    %v of %v; dropped for space: %s, %d of history; lost to damage: %d\n", store.Bytes(s.Store.UsedBytes), store.Bytes(s.Store.QuotaBytes),
		text.Count(s.Store.DroppedRecords, "record"), s.Store.DroppedHistory, s.Store.LostRecords)
	for i, problem := range s.problems() {
		if i == 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintln(w, text.Printable(problem))
	}
	return err
}

func (s statusText) roomTable() [][]string {
	table := [][]string{{"ROOM", "PLACE", "LAST SLOT", "PEOPLE", "VALUES"}}
	for _, room := range s.Rooms {
		people, values := "-", quantity.Format(room.Values)
		if room.Occupancy != nil {
			people = fmt.Sprintf("%d (%s)", room.Occupancy.Count, room.Occupancy.Model)
		}
		for _, q := range room.Missing {
			values += ", no " + string(q)
		}
		for _, q := range room.Queries {
			if q.Alert {
				values += ", ALERT " + string(q.ID)
			}
		}
		table = append(table, []string{string(room.ID), string(room.Building + "/" + room.Floor), s.ago(room.Time), people, values})
	}
	return table
}

func (s statusText) sensorTable() [][]string {
	table := [][]string{{"SENSOR", "DRIVER", "HEALTH", "LAST READING", "USED", "REPEATED", "REFUSED", "UNDATED", "ERRORS"}}
	for _, sensor := range s.Sensors {
		c := sensor.Counters
		table = append(table, []string{
			string(sensor.ID), sensor.Driver, strings.ReplaceAll(string(sensor.Health), "_", " "), s.ago(sensor.LastReading),
			fmt.Sprint(c.Used), fmt.Sprint(c.Duplicate + c.Surplus), fmt.Sprint(c.TooLate + c.Future + c.Invalid), fmt.Sprint(c.Undated), fmt.Sprint(sensor.Errors),
		})
	}
	return table
}

func (s statusText) linkTable() [][]string {
	table := [][]string{{"LINK", "BROKER", "STATE", "BACKLOG"}}
	for _, in := range s.Ingests {
		table = append(table, []string{"ingest " + string(in.Name), in.Broker, in.State(), "-"})
	}
	for _, up := range s.Uplinks {
		backlog := fmt.Sprint(up.Backlog)
		if up.Unconfirmed > 0 {
			backlog += fmt.Sprintf(" (%d sent, without a receipt)", up.Unconfirmed)
		}
		table = append(table, []string{"uplink " + string(up.Name), up.Broker, up.State(), backlog})
	}
	for _, up := range s.Removed {
		table = append(table, []string{"uplink " + string(up.Name), "-", "removed", fmt.Sprint(up.Backlog)})
	}
	return table
}

func (s statusText) problems() (lines []string) {
	add := func(subject, problem string) {
		if problem != "" {
			lines = append(lines, subject+": "+problem)
		}
	}
	add("store", s.Store.Problem)
	for _, sensor := range s.Sensors {
		add("sensor "+string(sensor.ID), sensor.Problem)
	}
	for _, in := range s.Ingests {
		add("ingest "+string(in.Name), in.Problem)
	}
	for _, up := range s.Uplinks {
		add("uplink "+string(up.Name), up.Problem)
		if up.Parked > 0 {
			add("uplink "+string(up.Name), "has parked "+text.Count(up.Parked, "record")+" that its broker refused; see parked.jsonl in the state folder")
		}
	}
	for _, up := range s.Removed {
		add("uplink "+string(up.Name), fmt.Sprintf("is not in the configuration; its backlog is kept for %d more hours, in case it comes back", (up.KeptFor+3599)/3600))
	}
	return lines
}

func (s statusText) ago(t time.Time) string {
	if t.IsZero() {
		return "none yet"
	}
	if ahead := t.Sub(s.Time).Round(time.Second); ahead > 0 {
		return ahead.String() + " ahead"
	}
	return max(s.Time.Sub(t), 0).Round(time.Second).String() + " ago"
}

func writeCheck(w io.Writer, r status.Report) {
	fmt.Fprintf(w, "The configuration is valid: gateway %s, %s, %s.\n", r.Gateway, text.Count(r.Rooms, "room"), text.Count(r.Sensors, "sensor"))
	for _, c := range r.Brokers {
		outcome := "ok"
		if !c.OK {
			outcome = "FAILED: " + text.Printable(c.Error)
		}
		fmt.Fprintf(w, "\n%s %s at %s: %s\n", c.Role, c.Name, c.Broker, outcome)
		if len(c.ACL) > 0 {
			fmt.Fprintln(w, "  It needs these lines in mosquitto's acl_file:")
		}
		for _, line := range c.ACL {
			fmt.Fprintln(w, "    "+line)
		}
	}
}
