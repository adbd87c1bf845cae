package trend

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/table/cell"
	"roomgate/gateway/platform/text"
)

func mustZone(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// afterName follows a file's name, where a test's content begins with one.
const afterName = " holds: "

func writeFile(t testing.TB, content string) string {
	t.Helper()
	name, rest, isNamed := strings.Cut(content, afterName)
	if !isNamed {
		name, rest = "in.csv", content
	}
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(rest), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// options takes the command's flags as "--room a --map x=y z"; a value runs to the next flag.
func options(t testing.TB, flags string) (o Options) {
	t.Helper()
	for _, flag := range strings.Split(" "+flags, " --")[1:] {
		var err error
		switch name, value, _ := strings.Cut(flag, " "); name {
		case "timezone":
			o.Timezone = mustZone(t, value)
		case "room":
			o.Room = RoomID(value)
		case "map":
			var m Mapping
			m, err = ParseMapping(value)
			o.Maps = append(o.Maps, m)
		case "sheet":
			o.Sheets = append(o.Sheets, value)
		case "date-order":
			o.DateOrder = cell.Order(value)
		case "decimal":
			o.Decimal = map[string]cell.Mark{"point": cell.Point, "comma": cell.Comma}[value]
		case "encoding":
			o.Encoding, err = text.ParseEncoding(value)
		default:
			err = errors.New("no such flag")
		}
		if err != nil {
			t.Fatalf("--%s: %v", flag, err)
		}
	}
	return o
}

// nextFile separates the files in a test's content.
const nextFile = "\fnext file\f"

func readText(t testing.TB, content, flags string) (*Data, error) {
	t.Helper()
	var paths []string
	for file := range strings.SplitSeq(content, nextFile) {
		paths = append(paths, writeFile(t, file))
	}
	return Read(paths, options(t, flags))
}

// spell writes readings as "13:00 co2=612 lab.co2=500 13:15 ...", in UTC. The
// date is left out if it is 2024-03-13, and the room if it is the default.
func spell(d *Data) string {
	var words []string
	var previous time.Time
	for r := range d.All() {
		if len(words) > 100 {
			return strings.Join(words, " ") + " ..."
		}
		if !r.Time.Equal(previous) {
			stamp := strings.TrimSuffix(r.Time.Format("2006-01-02T15:04:05.999999999"), ":00")
			words, previous = append(words, strings.TrimPrefix(stamp, "2024-03-13T")), r.Time
		}
		s := d.Series[r.Series]
		words = append(words, strings.TrimPrefix(fmt.Sprintf("%s.%s=%v", s.Room, s.Quantity, r.Value), "room."))
	}
	return strings.Join(words, " ")
}

func reportText(t testing.TB, r Report) string {
	t.Helper()
	var text strings.Builder
	if err := r.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// readCase is a file that is read: want is its readings, and says is part of the report.
type readCase struct {
	name, file, flags, want, says string
	bad                           int
}

func testReads(t *testing.T, cases []readCase) {
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			d, err := readText(t, tc.file, tc.flags)
			if err != nil {
				t.Fatal(err)
			}
			report := reportText(t, d.Report)
			if got := spell(d); got != tc.want {
				t.Errorf("got  %s\nwant %s\n%s", got, tc.want, report)
			}
			if d.Report.BadRows != tc.bad || !strings.Contains(report, tc.says) {
				t.Errorf("want %d bad rows and %q in the report:\n%s", tc.bad, tc.says, report)
			}
		})
	}
}

// refusal is a file that is not read: says is part of the error.
type refusal struct{ name, file, flags, says string }

func testRefusals(t *testing.T, wantUsage bool, cases []refusal) {
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			d, err := readText(t, tc.file, tc.flags)
			if err == nil {
				t.Fatalf("was read as %.200s", spell(d))
			}
			if usage := cli.IsUsage(err); usage != wantUsage || !strings.Contains(err.Error(), tc.says) {
				t.Errorf("got %q (usage error: %v), want %q (%v)", err, usage, tc.says, wantUsage)
			}
		})
	}
}

// numbered repeats a format for the numbers from 0 to n-1.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}
