// Package cli is what the commands share: loading the configuration, telling
// wrong usage from failure, and writing for people and for programs.
package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"roomgate/drivers/all"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/logs"
	"roomgate/gateway/internal/quantity"
	"roomgate/gateway/internal/trend"
	"roomgate/gateway/record"
)

// LoadConfig reads the configuration at path, or else the default one.
func LoadConfig(path string) (*config.Config, error) {
	return config.Load(cmp.Or(path, config.DefaultPath), all.Drivers())
}

// StateDir returns the state folder of the configuration at path.
func StateDir(path string) (string, error) {
	return config.StateDir(cmp.Or(path, config.DefaultPath))
}

type usageError struct{ error }

// Usagef returns an error that other flags or arguments would avoid.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether the fault is in the command line or the configuration.
func IsUsage(err error) bool {
	return errors.As(err, new(usageError)) || errors.As(err, new(config.Problems)) || errors.As(err, new(*trend.UsageError))
}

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
}

func (c Counters) String() string {
	return fmt.Sprintf("%d used, %d duplicate, %d surplus, %d too late, %d future, %d invalid",
		c.Used, c.Duplicate, c.Surplus, c.TooLate, c.Future, c.Invalid)
}

// Count returns "1 room" or "2 rooms".
func Count[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Progress returns a function that draws a bar on a terminal, and wipes it
// when all is done. Anywhere else it draws nothing.
func Progress(w io.Writer, label string) func(done, total int) {
	const width = 30
	if !isTerminal(w) {
		return func(int, int) {}
	}
	return func(done, total int) {
		if done >= total {
			fmt.Fprint(w, "\r\x1b[K")
			return
		}
		filled := done * width / total
		fmt.Fprintf(w, "\r%s [%s%s] %d%%", label, strings.Repeat("#", filled), strings.Repeat(" ", width-filled), done*100/total)
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
