package trend

import (
	"fmt"
	"io"
	"strings"
	"time"

	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/text"
)

// WriteText writes the report for a person.
func (r Report) WriteText(w io.Writer) error {
	var out strings.Builder
	for _, file := range r.Files {
		file.writeText(&out)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (f *FileReport) writeText(w *strings.Builder) {
	read := text.Count(f.Readings, "reading")
	if f.Bookings > 0 {
		read = text.Count(f.Bookings, "booking")
	}
	fmt.Fprintf(w, "%s: %s from %s", f.Path, read, text.Count(f.Rows, "row"))
	if !f.From.IsZero() {
		fmt.Fprintf(w, ", %s to %s", f.From.Format(time.RFC3339), f.To.Format(time.RFC3339))
	}
	w.WriteString("\n")

	writeList(w, "took", f.Taken, Taken.text)
	writeList(w, "ignored", f.ignoredByReason(), func(text string) string { return text })
	writeList(w, "room", f.Renamed, func(r Renamed) string { return fmt.Sprintf("%s is now %s", quote(r.Name), r.Room) })
	fmt.Fprintf(w, "  %-8s %s\n", "zone", f.zoneText())
	writeList(w, "note", f.Notes, func(note string) string { return note })
	writeList(w, "skipped", f.Skipped.First, func(l Line) string { return fmt.Sprintf("line %d: %s", l.Number, l.Text) })
	if rest := f.Skipped.Count - len(f.Skipped.First); rest > 0 {
		fmt.Fprintf(w, "  %-8s %d more\n", "skipped", rest)
	}
	for _, line := range f.Bad.First {
		fmt.Fprintf(w, "%s:%d: %s\n", f.Path, line.Number, line.Text)
	}
	if rest := f.Bad.Count - len(f.Bad.First); rest > 0 {
		fmt.Fprintf(w, "%s: %s, of which the first %d are shown\n", f.Path, text.Count(f.Bad.Count, "bad row"), len(f.Bad.First))
	} else if f.Bad.Count > 0 {
		fmt.Fprintf(w, "%s: %s\n", f.Path, text.Count(f.Bad.Count, "bad row"))
	}
}

func writeList[T any](w *strings.Builder, heading string, items []T, text func(T) string) {
	for _, item := range items[:min(len(items), maxListed)] {
		fmt.Fprintf(w, "  %-8s %s\n", heading, text(item))
	}
	if len(items) > maxListed {
		fmt.Fprintf(w, "  %-8s %d more\n", heading, len(items)-maxListed)
	}
}

func (t Taken) text() string {
	line := quote(t.Name) + " for " + t.As
	published := quantity.Published(record.Quantity(t.As))
	var units []string
	converted := false
	for _, unit := range t.Units {
		units = append(units, string(unit))
		converted = converted || published != "" && unit != published
	}
	if len(units) > 0 {
		line += " in " + strings.Join(units, " and ")
	}
	if t.UnitAssumed && t.As != string(record.People) {
		line += " (assumed)"
	}
	if converted {
		line += ", converted to " + string(published)
	}
	if t.Readings+t.Flagged > 0 {
		line += ": " + text.Count(t.Readings, "reading")
	}
	if t.Gaps > 0 {
		line += ", " + text.Count(t.Gaps, "gap")
	}
	if t.Flagged > 0 {
		line += fmt.Sprintf(", %d flagged as faulty", t.Flagged)
	}
	return line
}

func (f *FileReport) ignoredByReason() (lines []string) {
	var reasons []string
	names := map[string][]string{}
	for _, i := range f.Ignored {
		if names[i.Reason] == nil {
			reasons = append(reasons, i.Reason)
		}
		names[i.Reason] = append(names[i.Reason], i.Name)
	}
	for _, reason := range reasons {
		lines = append(lines, quoteAll(names[reason])+": "+reason)
	}
	return lines
}

func (f *FileReport) zoneText() string {
	switch f.TimezoneFrom {
	case FromHeader:
		return f.Timezone + ", as the file says"
	case FromOptions:
		return f.Timezone + ", for the stamps without an offset"
	case FromDefault:
		return "UTC is assumed, since stamps have no offset; --timezone names another"
	}
	return "as each stamp says"
}
