package web

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"roomgate/gateway/model/record"
)

// Metrics collects the samples of one scrape, in Prometheus's text format.
// The program keeps its own counters, so there is no registry.
type Metrics struct {
	names    []string
	families map[string]*strings.Builder
}

// Label is a name and its value. Values come from the configuration, so that
// there is a bound on them.
type Label struct{ Name, Value string }

var escape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Counter adds a sample of a number that only rises.
func (m *Metrics) Counter(name, help string, value uint64, labels ...Label) {
	writeSample(m.family(name, help, "counter"), name, float64(value), labels)
}

// Gauge adds a sample of a number that may fall.
func (m *Metrics) Gauge(name, help string, value float64, labels ...Label) {
	writeSample(m.family(name, help, "gauge"), name, value, labels)
}

// Flag adds a gauge of 0 or 1.
func (m *Metrics) Flag(name, help string, set bool, labels ...Label) {
	value := 0.0
	if set {
		value = 1
	}
	m.Gauge(name, help, value, labels...)
}

// Occupancy adds the gauges of a room's current estimate, with names that begin with prefix.
func (m *Metrics) Occupancy(prefix string, o *record.Occupancy, labels ...Label) {
	m.Gauge(prefix+"people", "The estimated head count, while it is current.", float64(o.Count), labels...)
	m.Flag(prefix+"presence_only", "Whether the room tells only of presence, so that its head count is a lower bound.", o.Model == record.PresenceOnly, labels...)
	if o.Low != nil {
		m.Gauge(prefix+"people_low", "The low end of the range that holds the true count four times in five.", float64(*o.Low), labels...)
	}
	if o.High != nil {
		m.Gauge(prefix+"people_high", "The high end of the range that holds the true count four times in five.", float64(*o.High), labels...)
	}
	if o.AirChanges != 0 {
		m.Gauge(prefix+"air_changes_per_hour", "How often the room's air is replaced, where that is known.", o.AirChanges, labels...)
	}
}

// Histogram adds how many observations fell up to each bound and above the
// last, and their sum.
func (m *Metrics) Histogram(name, help string, bounds []float64, counts []uint64, sum float64) {
	family, total := m.family(name, help, "histogram"), uint64(0)
	for i, count := range counts {
		bound := "+Inf"
		total += count
		if i < len(bounds) {
			bound = fmt.Sprint(bounds[i])
		}
		writeSample(family, name+"_bucket", float64(total), []Label{{"le", bound}})
	}
	writeSample(family, name+"_sum", sum, nil)
	writeSample(family, name+"_count", float64(total), nil)
}

func (m *Metrics) family(name, help, kind string) *strings.Builder {
	if m.families[name] == nil {
		if m.families == nil {
			m.families = map[string]*strings.Builder{}
		}
		m.names, m.families[name] = append(m.names, name), &strings.Builder{}
		fmt.Fprintf(m.families[name], "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	return m.families[name]
}

func writeSample(w io.Writer, name string, value float64, labels []Label) {
	pairs := make([]string, len(labels))
	for i, label := range labels {
		pairs[i] = label.Name + `="` + escape.Replace(label.Value) + `"`
	}
	if len(pairs) > 0 {
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintln(w, name, strconv.FormatFloat(value, 'f', -1, 64))
}

// String has each metric's samples together.
func (m *Metrics) String() string {
	var all strings.Builder
	for _, name := range m.names {
		all.WriteString(m.families[name].String())
	}
	return all.String()
}
