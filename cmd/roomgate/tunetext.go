package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"roomgate/gateway/analysis/planning"
	"roomgate/gateway/analysis/planning/chart"
	"roomgate/gateway/platform/cli"
)

func tuningChart(t planning.Tuning) chart.Chart {
	whole, changed := chart.Line{Name: "whole at first"}, chart.Line{Name: "estimate changed"}
	for _, p := range t.Curve {
		whole.Points = append(whole.Points, chart.Point{X: p.Timeout, Y: p.Complete})
		if p.Changed != nil {
			changed.Points = append(changed.Points, chart.Point{X: p.Timeout, Y: *p.Changed})
		}
	}
	return chart.Chart{
		Title: "Whole transactions against timeout", Top: 1,
		X: chart.Axis{Name: "timeout", Format: formatSeconds[float64]}, Y: chart.Axis{Name: "transactions", Format: formatPercent},
		Lines: slices.DeleteFunc([]chart.Line{whole, changed}, func(l chart.Line) bool { return l.Points == nil }),
	}
}

func writeTuning(w io.Writer, t planning.Tuning) {
	const barWidth, shownSensors = 30, 8
	curve := [][]string{{"TIMEOUT", "WHOLE", "", "MEAN WAIT", "P99 WAIT"}}
	if t.Curve[0].Changed != nil {
		curve[0] = append(curve[0], "ESTIMATE CHANGED")
	}
	for _, p := range t.Curve {
		filled := int(p.Complete * barWidth)
		row := []string{formatSeconds(p.Timeout), formatPercent(p.Complete), strings.Repeat("█", filled) + strings.Repeat("·", barWidth-filled), formatSeconds(p.MeanWait), formatSeconds(p.P99Wait)}
		if p.Changed != nil {
			row = append(row, formatPercent(*p.Changed))
		}
		curve = append(curve, row)
	}
	cli.WriteTable(w, curve)
	if t.Attainable < 1 {
		fmt.Fprintf(w, "\nOnly %s are whole in the end: the others lack a reading that never came.\n", formatPercent(t.Attainable))
	}
	sensors := [][]string{{"WAITED FOR", "SENSOR", "ADDS", "COMES LAST", "NEVER COMES", "P99 DELAY"}}
	for _, c := range t.Sensors[:min(len(t.Sensors), shownSensors)] {
		sensors = append(sensors, []string{
			fmt.Sprint(c.Room, " ", c.Quantity), string(cmp.Or(c.Sensor, "-")), formatSeconds(c.Added), formatPercent(c.Last), formatPercent(c.Absent), formatSeconds(c.P99Delay),
		})
	}
	fmt.Fprintln(w)
	cli.WriteTable(w, sensors)
	if t.Target != nil {
		fmt.Fprintf(w, "\nThis makes %s whole, at a mean wait of %s:\n\n[ordering]\n%s\n", formatPercent(t.Target.Complete), formatSeconds(t.Target.MeanWait), t.Target.TOML)
	}
}
