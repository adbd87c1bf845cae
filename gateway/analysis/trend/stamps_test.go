package trend

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// stamped is a file whose CO2 is 1 at the first stamp, 2 at the second, and so on.
func stamped(header string, stamps ...string) string {
	file := header + ",co2\n"
	for i, stamp := range stamps {
		file += fmt.Sprintf("%s,%d\n", stamp, i+1)
	}
	return file
}

func TestDateOrder(t *testing.T) {
	const february, january = "2024-02-01T09:00 co2=1", "2024-01-02T09:00 co2=1"
	testReads(t, []readCase{
		{name: "by the flag", file: stamped("time", "01/02/2024 9:00"), flags: "--date-order mdy", want: january},
		{name: "by the header", file: stamped("Time(dd/mm/yyyy)", "01/02/2024 9:00:00 AM"), want: february, says: "dmy, as the header says"},
		{name: "by the dots", file: stamped("time", "01.02.24 9:00"), want: february},
		{name: "by a later row", file: stamped("time", "01/02/2024 9:00", "03/13/2024 9:00"), want: january + " 09:00 co2=2", says: "on line 3 shows"},
		{name: "the dates outweigh the header", file: stamped("Time(dd/mm/yyyy)", "03/13/2024 9:00"), want: "09:00 co2=1"},
		{name: "by the step over midnight", file: stamped("time", "01/02/2024 23:45", "01/03/2024 0:00"), want: "2024-01-02T23:45 co2=1 2024-01-03T00:00 co2=2", says: "mdy, as the step to line 3 shows"},
		{name: "newest first", file: stamped("time", "02/02/2024 0:00", "01/02/2024 23:45"), want: "2024-02-01T23:45 co2=2 2024-02-02T00:00 co2=1"},
		{name: "the step outweighs the dots", file: stamped("time", "01.02.24 23:45", "01.03.24 0:00"), want: "2024-01-02T23:45 co2=1 2024-01-03T00:00 co2=2"},
		{name: "and the header", file: stamped("Time(dd/mm/yyyy)", "01/02/2024 23:45", "01/03/2024 0:00"), want: "2024-01-02T23:45 co2=1 2024-01-03T00:00 co2=2"},
		{name: "but not the flag", file: stamped("time", "01/02/2024 23:45", "01/03/2024 0:00"), flags: "--date-order dmy", want: "2024-02-01T23:45 co2=1 2024-03-01T00:00 co2=2"},
		{name: "office hours", file: stamped("time", "01/02/2024 9:00", "01/02/2024 17:00", "02/02/2024 9:00"), want: february + " 2024-02-01T17:00 co2=2 2024-02-02T09:00 co2=3"},
		{name: "a step shows the year first", file: stamped("time", "24/03/12 23:45", "24/03/13 0:00"), want: "2024-03-12T23:45 co2=1 00:00 co2=2"},
		{name: "either way the same", file: stamped("time", "03/03/2024 9:00"), want: "2024-03-03T09:00 co2=1"},
		{name: "year first", file: stamped("time", "24/02/01 9:00"), flags: "--date-order ymd", want: february},
		{name: "far below the sample", file: stamped("time", "01/02/2024 9:00") + strings.Repeat("02/02/2024 9:00,\n", 3000) + "13/02/2024 9:00,\n", want: february},
	})
	testRefusals(t, true, []refusal{
		{name: "open", file: stamped("time", "01/02/2024 9:00", "02/02/2024 9:00"), says: `cannot tell day from month in "01/02/2024 9:00" on line 2; add --date-order dmy`},
		{name: "a day or a month apart", file: stamped("time", "01/02/2024 9:00", "02/02/2024 8:55"), says: "cannot tell day from month"},
		{name: "dots and PM", file: stamped("time", "01.02.24 1:00 PM"), says: "cannot tell day from month"},
		{name: "a logger's dots", file: stamped(`"Date Time, GMT-05:00"`, "01.02.24 13:00"), says: "cannot tell day from month"},
		{name: "dots that count months", file: stamped("time", "01.02.24 9:00", "01.03.24 9:00"), says: "cannot tell day from month"},
		{name: "a zone's unknown name", file: stamped("Date-Time (SA Pacific Standard Time)", "2024-01-02 09:00"), says: `"SA Pacific Standard Time" is; name it with --timezone`},
		{name: "a zone in French", file: stamped("Date-Heure (heure normale de l'Est)", "2024-01-02 09:00"), says: "name it with --timezone"},
		{name: "an offset without its sign", file: stamped("Date Time GMT 07:00", "2024-01-02 09:00"), says: `"GMT 07:00" is; name it with --timezone`},
		{name: "both", file: stamped("time", "13/02/2024 9:00", "02/14/2024 9:00"), says: "on line 2 but the month first in"},
		{name: "wrong flag", file: stamped("time", "02/12/2024 9:00", "02/13/2024 9:00"), flags: "--date-order dmy", says: "use --date-order mdy"},
		{name: "maybe year first", file: stamped("time", "24/03/13 9:00", "24/03/14 9:00"), says: "--date-order ymd"},
		{name: "CST is several zones", file: stamped("time", "2024-01-02 09:00 CST"), says: "--timezone"},
	})
}

func TestZones(t *testing.T) {
	const berlin = "--timezone Europe/Berlin"
	testReads(t, []readCase{
		{name: "UTC is assumed aloud", file: stamped("time", "2024-03-13 13:00"), want: "13:00 co2=1", says: "UTC is assumed"},
		{name: "winter and summer", file: stamped("time", "2024-03-13 14:00", "2024-07-01 14:00"), flags: berlin, want: "13:00 co2=1 2024-07-01T12:00 co2=2"},
		{name: "an offset outweighs the flag", file: stamped("time", "2024-03-13T13:00Z"), flags: berlin, want: "13:00 co2=1", says: "as each stamp says"},
		{name: "so does the header", file: stamped("time (UTC)", "2024-03-13 13:00"), flags: berlin, want: "13:00 co2=1", says: "UTC, as the file says"},
		{name: "standard time in summer", file: stamped("Date-Time (Pacific Standard Time)", "2024-01-15 05:00", "2024-07-15 05:00"),
			want: "2024-01-15T13:00 co2=1 2024-07-15T12:00 co2=2", says: "America/Los_Angeles, with its summer time"},
		{name: "daylight time in winter", file: stamped("Date Time - Eastern Daylight Time", "2024-01-15 08:00"), flags: berlin, want: "2024-01-15T13:00 co2=1"},
		{name: "a place without summer time", file: stamped("Date-Time (Mountain Standard Time)", "2024-07-15 06:00"), flags: "--timezone America/Phoenix", want: "2024-07-15T13:00 co2=1"},
		{name: "in German", file: stamped("Datum-Zeit (Mitteleuropäische Normalzeit)", "2024-07-15 15:00"), want: "2024-07-15T13:00 co2=1"},
		{name: "a pair of abbreviations", file: stamped("Date-Time (CST/CDT)", "2024-07-15 08:00"), want: "2024-07-15T13:00 co2=1"},
		{name: "Windows's name for London", file: stamped("Date-Time (GMT Standard Time)", "2024-07-15 14:00"), want: "2024-07-15T13:00 co2=1"},
		{name: "its offset is winter's", file: "Time zone: (UTC-08:00) Pacific Time (US & Canada)\n" + stamped("time", "2024-07-15 06:00"), want: "2024-07-15T13:00 co2=1"},
		{name: "CST with a zone", file: stamped("time", "2024-01-02 09:00 CST"), flags: "--timezone America/Chicago", want: "2024-01-02T15:00 co2=1"},
		{name: "the hour that spring skips", file: stamped("time", "2024-03-31 01:59", "2024-03-31 02:30", "2024-03-31 03:00"), flags: berlin,
			want: "2024-03-31T00:59 co2=1 2024-03-31T01:00 co2=3", says: "does not exist in Europe/Berlin", bad: 1},
		{name: "a repeated hour that is there once", file: stamped("time", "2024-10-27 02:30"), flags: berlin, want: "2024-10-27T00:30 co2=1", says: "taken as summer time"},
		{name: "a repeated hour in no order", file: stamped("time", "2024-10-27 02:40", "2024-10-27 02:20", "2024-10-27 02:30", "2024-10-27 02:10", "2024-10-27 04:00", "2024-10-27 05:00"),
			flags: berlin, want: "2024-10-27T03:00 co2=5 2024-10-27T04:00 co2=6", says: "comes twice", bad: 4},
		{name: "a repeated hour by its arrival", file: stamped("time,arrival", "2024-10-27 02:30,2024-10-27T01:31Z", "2024-10-27 02:30,2024-10-27T00:31Z"), flags: berlin,
			want: "2024-10-27T00:30 co2=2 2024-10-27T01:30 co2=1"},
	})
}

// Each row's value is its true time in minutes, so a row in the wrong pass shows.
func TestTheRepeatedHourInAutumn(t *testing.T) {
	type row struct {
		at   time.Time
		room string
	}
	byRoom := func(a, b row) int { return strings.Compare(a.room, b.room) }
	byLocalStamp := func(a, b row) int { return strings.Compare(a.at.Format(time.DateTime), b.at.Format(time.DateTime)) }
	arrangements := map[string]func([]row){
		"by time":               func([]row) {},
		"newest first":          slices.Reverse[[]row],
		"by room":               func(rows []row) { slices.SortStableFunc(rows, byRoom) },
		"by room, newest first": func(rows []row) { slices.SortStableFunc(rows, byRoom); slices.Reverse(rows) },
		"by local stamp":        func(rows []row) { slices.SortStableFunc(rows, byLocalStamp) },
	}
	for zone, change := range map[string]time.Time{
		"Europe/Berlin": time.Date(2024, 10, 27, 1, 0, 0, 0, time.UTC), "America/New_York": time.Date(2024, 11, 3, 6, 0, 0, 0, time.UTC),
	} {
		for name, arrange := range arrangements {
			for _, step := range []time.Duration{15 * time.Minute, time.Hour} {
				var rows []row
				for since := -4 * time.Hour; since < 4*time.Hour; since += step {
					at := change.Add(since).In(mustZone(t, zone))
					rows = append(rows, row{at, "a"}, row{at, "b"})
				}
				arrange(rows)
				file := "time,room,quantity,value\n"
				for _, r := range rows {
					file += fmt.Sprintf("%s,%s,light,%d\n", r.at.Format(time.DateTime), r.room, r.at.Unix()/60)
				}
				d, err := readText(t, file, "--timezone "+zone)
				if err != nil || d.Len() != len(rows) {
					t.Fatalf("%s, %s, every %v: %v, or readings are missing", zone, name, step, err)
				}
				for r := range d.All() {
					if want := time.Unix(int64(r.Value)*60, 0).UTC(); !r.Time.Equal(want) {
						t.Errorf("%s, %s, every %v: got %v, want %v", zone, name, step, r.Time, want)
					}
				}
			}
		}
	}
}
