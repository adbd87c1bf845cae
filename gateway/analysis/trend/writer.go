package trend

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/table/cell"
)

// textGuard before a name keeps a spreadsheet from taking it for a number, a
// date or a formula, and Read from taking it for anything but itself.
const textGuard = "'"

// Writer writes the long CSV, which Read takes back exactly.
type Writer struct {
	out *bufio.Writer
	// cells holds each series' text before and after the value.
	cells map[Series][2]string
}

// NewWriter starts a file with its header. Flush must follow the last Write.
func NewWriter(w io.Writer) *Writer {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString("time,room,quantity,value,unit\n") // Flush returns any error.
	return &Writer{out, map[Series][2]string{}}
}

// Write writes one value, which is in its quantity's published unit.
func (w *Writer) Write(t time.Time, room record.ID, q record.Quantity, value float64) error {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Errorf("%s of room %q at %s is not a finite number", q, room, t.Format(time.RFC3339))
	}
	cells, ok := w.cells[Series{room, q}]
	if !ok {
		if !room.Valid() || !record.ID(q).Valid() {
			return fmt.Errorf(`room %q and quantity %q must each be 1 to %d letters, digits, "-" and "_"`, room, q, record.MaxIDLength)
		}
		unit := quantity.Published(q)
		reinterpreted := unit == "" && !isTakenAsWritten(string(q))
		cells = [2]string{"," + guard(string(room), false) + "," + guard(string(q), reinterpreted) + ",", "," + string(unit) + "\n"}
		w.cells[Series{room, q}] = cells
	}
	line := append(t.UTC().AppendFormat(w.out.AvailableBuffer(), time.RFC3339Nano), cells[0]...)
	line = strconv.AppendFloat(line, value, 'f', -1, 64)
	_, err := w.out.Write(append(line, cells[1]...))
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func guard(id string, always bool) string {
	word := strings.ToLower(strings.TrimRight(id, "0123456789-"))
	isBoolean := word == "true" || word == "false" || word == "wahr" || word == "falsch"
	if always || id[0] == '-' || isDigit(id[0]) || isBoolean || cell.Month(word) > 0 {
		return textGuard + id
	}
	return id
}
