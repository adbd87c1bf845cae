package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
)

// WriteJSON writes a report as indented JSON.
func WriteJSON[Report any](w io.Writer, report Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// WriteTable writes rows in aligned columns.
func WriteTable(w io.Writer, rows [][]string) error {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(table, logs.Printable(cell), "\t")
		}
		fmt.Fprintln(table)
	}
	err := table.Flush()
	for line := range strings.Lines(aligned.String()) {
		if err == nil {
			_, err = fmt.Fprintln(w, strings.TrimRight(line, " \n"))
		}
	}
	return err
}

// FormatValues returns "co2 742 ppm, temperature 21.4 °C".
func FormatValues(values record.Values) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = fmt.Sprintf("%s %.6g%s", v.Quantity, v.Number, quantity.Suffix(v.Quantity))
	}
	return strings.Join(parts, ", ")
}

// Counters is ordering.Counters in a report.
type Counters struct {
	Used      uint64 `json:"used"`
	Duplicate uint64 `json:"duplicate"`
	Surplus   uint64 `json:"surplus"`
	TooLate   uint64 `json:"too_late"`
	Future    uint64 `json:"future"`
	Invalid   uint64 `json:"invalid"`
	Undated   uint64 `json:"undated"`
}

func (c Counters) String() string {
	return fmt.Sprintf("%d used, %d duplicate, %d surplus, %d too late, %d future, %d invalid, %d undated",
		c.Used, c.Duplicate, c.Surplus, c.TooLate, c.Future, c.Invalid, c.Undated)
}

// Count returns "1 room" or "2 rooms".
func Count[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
