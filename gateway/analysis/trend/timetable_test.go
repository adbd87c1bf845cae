package trend

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTimetable(t *testing.T) {
	const plain, want = "start,end,room,people\n2024-03-13 09:00,2024-03-13 10:30,lab,12\n", "13T09:00-13T10:30 lab 12;"
	for _, tc := range []readCase{
		{name: "plain", file: plain, want: want},
		{name: "UTF-16", file: utf16(plain, unicode.LittleEndian, unicode.UseBOM), want: want},
		{name: "German", file: "Plan\n\nDatum;Von;Bis;Raum;Teilnehmer;Fach\n13.03.2024;10:00;11:30;H\xf6rsaal 1;12;Physik\n;;;;;\n", flags: "--timezone Europe/Berlin",
			want: "13T09:00-13T10:30 Horsaal-1 12;", says: `"Fach": not part of a booking`},
		{name: "calendar", file: "Subject,Start Date,Start Time,End Date,End Time,Location,Attendees\nTalk,3/13/2024,9:00 AM,3/13/2024,10:30 AM,lab,12\n", want: want},
		{name: "until midnight", file: "start,end,people\n2024-03-13 22:00,00:00,0\n", flags: "--room a", want: "13T22:00-14T00:00 a 0;"},
		{name: "sorted", file: plain + "2024-03-13 08:00,2024-03-13 09:30,b,1\n", want: "13T08:00-13T09:30 b 1;" + want},
		{name: "one room", file: plain + "2024-03-13 08:00,2024-03-13 09:30,b,1\n", flags: "--room lab", want: want},
		{name: "mapped", file: strings.Replace(plain, "people", "seats", 1), flags: "--map timetable_people=seats --map co2=other", want: want},
		{name: "bad rows", file: plain + "2024-03-13 11:00,2024-03-13 10:00,a,1\n2024-03-13 11:00,2024-03-13 12:00,a,1.5\n2024-03-13 11:00,2024-03-13 12:00,a,\nsoon,,a,1\n",
			want: want, says: `in.csv:3: ends at "2024-03-13 10:00", which is not after`, bad: 4},
	} {
		t.Run(tc.name, func(t *testing.T) {
			bookings, report, err := ReadTimetable(writeFile(t, tc.file), options(t, tc.flags))
			got := ""
			for _, b := range bookings {
				got += fmt.Sprintf("%s-%s %s %d;", b.Start.Format("02T15:04"), b.End.Format("02T15:04"), b.Room, b.People)
			}
			if text := reportText(t, report); err != nil || got != tc.want || report.BadRows != tc.bad || !strings.Contains(text, tc.says) {
				t.Errorf("got %s, %v, want %s\n%s", got, err, tc.want, text)
			}
		})
	}
}

func TestTimetablesThatAreRefused(t *testing.T) {
	for file, says := range map[string]string{
		"start,end,room\n2024-03-13 09:00,2024-03-13 10:00,a\n":  "--map timetable_people=COLUMN",
		"start,end,people\n01/02/2024 9:00,01/02/2024 10:00,3\n": "--date-order",
		"start,end,people\n9:00,10:00,3\n":                       "no dates",
		"day,start,end,people\nMonday,9:00,10:00,3\n":            `"Monday 9:00" is not a date`,
	} {
		if _, _, err := ReadTimetable(writeFile(t, file), Options{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", file, err, says)
		}
	}
}
