package trend

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	clean     = "time,co2,Temp (°C)\n2024-03-13 13:00:00,612,20.5\n2024-03-13 13:15:00,1871,-1.25\n"
	cleanWant = "13:00 co2=612 temperature=20.5 13:15 co2=1871 temperature=-1.25"
)

// cleanWith returns the clean file after replacing pairs of old and new text.
func cleanWith(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestEveryFormReadsLikeTheCleanFile(t *testing.T) {
	var cases []readCase
	for name, file := range map[string]string{
		"clean":                      clean,
		"BOM and CRLF":               "\ufeff" + cleanWith("\n", "\r\n"),
		"CR":                         cleanWith("\n", "\r"),
		"no last line end":           strings.TrimSpace(clean),
		"UTF-16 LE":                  utf16(cleanWith(",", "\t"), unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":                  utf16(clean, unicode.BigEndian, unicode.UseBOM),
		"Windows-1252":               cleanWith("°", "\xb0"),
		"UTF-8 saved twice":          cleanWith("°", "Â°"),
		"semicolons and commas":      cleanWith(",", ";", ".", ","),
		"quoted decimal commas":      cleanWith("20.5", `"20,5"`, "-1.25", `"-1,25"`),
		"bars":                       cleanWith(",", "|"),
		"sep line":                   "sep=;\n" + cleanWith(",", ";"),
		"rows quoted whole":          `"` + strings.TrimSuffix(cleanWith("\n", "\"\n\"", "612", `""612""`), `"`),
		"quoted whole and padded":    `"` + strings.TrimSuffix(cleanWith("\n", "\";;\n\""), `"`),
		"only the rows with a quote": cleanWith("2024-03-13 13:15:00,1871,-1.25", `"2024-03-13 13:15:00,""1,871"",-1.25"`),
		"semicolons quoted whole":    `"` + strings.TrimSuffix(cleanWith(",", ";", ".", ",", "\n", "\"\n\""), `"`),
		"spaces":                     cleanWith(",", " , ", "612", ` "612" `),
		"titles":                     "Trend report\nExported:,2024-04-01 09:00\nDate,Site\n\n" + clean,
		"footer":                     clean + "\nTotal,2483,19.25\n*** End of report ***\nPrinted by,admin\n",
		"empty rows":                 cleanWith("\n", "\n\n  \n,,\n"),
		"comment":                    cleanWith("20.5\n", "20.5\n# filter changed, 2 pm\n"),
		"joined with cat":            cleanWith("20.5\n", "20.5\n\ufefftime,co2,Temp (°C)\n"),
		"trailing separator":         cleanWith("\n", ",\n"),
		"row of units":               cleanWith("Temp (°C)\n", "Temp\n,ppm,°F\n", "20.5", "68.9", "-1.25", "29.75"),
		"names above units":          cleanWith("time,co2,Temp (°C)", ",CO2,Temp\nTime,ppm,°F", "20.5", "68.9", "-1.25", "29.75"),
		"row names of R":             cleanWith("\n2024", "\n\"7\",2024"),
		"unnamed time":               cleanWith("time,", ","),
		"foreign time":               cleanWith("time,", "Horodatage,"),
		"date and time apart":        cleanWith("time,", "Date,Time,", "13 13", "13,13"),
		"midnight on the date":       cleanWith("time,", "Date,Time,", "13 13", "13 00:00:00,13"),
		"12 hours":                   cleanWith("2024-03-13 13", "3/13/24 1", ":00,", ":00\u202fPM,"),
		"month name first":           cleanWith("2024-03-13 ", `"Wed, Mar 13, 2024 `, ":00,", `:00",`),
		"Unix seconds":               cleanWith("2024-03-13 13:00:00", "1710334800", "2024-03-13 13:15:00", "1710335700.0"),
		"Unix milliseconds":          cleanWith("2024-03-13 13:00:00", "1710334800000", "2024-03-13 13:15:00", "1710335700000"),
		"serial dates":               cleanWith("2024-03-13 13:00:00", "45364.5416666667", "2024-03-13 13:15:00", "45364.5520833333"),
		"offset in the header":       cleanWith("time,", `"Date Time, GMT-05:00",`, " 13:", " 08:"),
		"zone in the header":         cleanWith("time,", "Time (Asia/Kolkata),", "13:00", "18:30", "13:15", "18:45"),
		"zone in a title":            "Time zone:,Europe/Berlin\n" + cleanWith(" 13:", " 14:"),
		"CET in the header":          cleanWith("time,", "Zeit (CET),", " 13:", " 14:"),
		"EDT on each stamp":          cleanWith(" 13:", " 09:", ":00,", ":00 EDT,"),
		"local beside UTC":           cleanWith("time,", "time,time_utc,", "\n2024", "\n2024-03-13 01:00,2024"),
		"units in cells":             cleanWith("612", "612 ppm {ok}", "20.5", "68.9°F"),
		"thousands":                  cleanWith("1871", `"1,871"`),
		"German thousands":           cleanWith(",", ";", ".", ",", "1871", "1.871"),
		"typeset numbers":            cleanWith("1871", "1\u00a0871", "-1.25", "−1.25", "612", "６１２"),
		"text column":                cleanWith("C)\n", "C),remarks\n", "5\n", "5,\"a, \"\"b\"\"\nc\"\n"),
		"newest first":               "time,co2,temp\n2024-03-13T13:15Z,1871,-1.25\n2024-03-13T13:00Z,612,20.5\n",
		"long": "value,quantity,time\n20.5,Temperature,2024-03-13T13:00Z\n612,co2,2024-03-13T13:00Z\n" +
			"1871,CO2,2024-03-13T14:15+01:00\n-1.25,temperature,2024-03-13T13:15Z\n",
		"a file a quantity": "time,co2\n2024-03-13T13:00Z,612\n2024-03-13T13:15Z,1871\n" + nextFile +
			"Zeit;Temperatur\n13.03.2024 13:00;20,5\n13.03.2024 13:15;-1,25\n",
		"a file a period": "time,co2,temp\n2024-03-13T13:15Z,1871,-1.25\n" + nextFile + "time,CO2 office,temp\n2024-03-13T13:00Z,612,20.5\n",
	} {
		cases = append(cases, readCase{name: name, file: file, want: cleanWant})
	}
	testReads(t, append(cases,
		readCase{name: "UTF-16 without BOM", file: utf16(clean, unicode.LittleEndian, unicode.IgnoreBOM), flags: "--encoding utf-16le", want: cleanWant},
		readCase{name: "a DOS code page", file: cleanWith("°", "\xf8"), flags: "--encoding cp850", want: cleanWant, says: `"Temp (°C)"`},
	))
}

const (
	legendFile = `"Key   Name:Suffix   Trend Definitions Used"
"Point_1:","B2.RM7:CO2","","5 minutes"
"Point_2:","B2.RM7.RMT","","5 minutes"
"Point_3:","B2.RM7.AI4","","5 minutes"
"Time Interval:","5 Minutes"
""
"<>Date","Time","Point_1","Point_2","Point_3"
"3/13/2024","13:00:00","500.00","77.00","100"
"3/13/2024","13:05:00","Data Loss","No Data"," 200"
" ***** End of Report *****"
`
	historyFile = "history:Lab/Rm7_CO2\n\nTimestamp,Trend Flags,Status,Value (ppm)\n13-Mar-24 1:00:00 PM UTC,{start},{ok},500.0\n" +
		"13-Mar-24 1:05:00 PM UTC,{},\"{down,stale}\",500.0\n13-Mar-24 1:10:00 PM UTC,{},{alarm},2500.0\n"
	entityFile = "entity_id,state,last_changed\nsensor.desk_co2,500,2024-03-13T13:00:00Z\nsensor.desk_co2,unavailable,2024-03-13T13:05:00Z\n" +
		"light.desk,on,2024-03-13T13:00:00Z\nsensor.door_co2,600,2024-03-13T13:00:00Z\n"
)

func TestToolLayouts(t *testing.T) {
	testReads(t, []readCase{
		{name: "legend", file: legendFile, flags: "--map temperature=B2.RM7.RMT:F", want: "13:00 co2=500 temperature=25", says: `"B2.RM7.AI4": not a known quantity`},
		{name: "legend by column and with a colon", file: legendFile, flags: "--map temperature=Point_2:degF --map co2=b2.rm7:co2 --map air_flow=#5:L/s",
			want: "13:00 air_flow=360 co2=500 temperature=25 13:05 air_flow=720", says: "for air_flow in L/s, converted to m³/h: 2 readings"},
		{name: "history", file: historyFile, want: "13:00 co2=500 13:10 co2=2500", says: "2 readings, 1 flagged as faulty"},
		{name: "history by its name", file: strings.Replace(historyFile, "CO2", "AI3", 1), flags: "--map voc=Rm7_AI3", want: "13:00 voc=500 13:10 voc=2500"},
		{name: "the later of two entities", file: entityFile, flags: "--map co2=sensor.door_co2", want: "13:00 co2=600", says: `"sensor.desk_co2": --map takes another for co2`},
		{name: "logger", file: "\"Plot Title: 7\"\n#,\"Date Time, GMT+01:00\",\"Temp, °F (LGR S/N: 1)\",\"RH, % (LGR S/N: 1)\",Stopped (LGR S/N: 1)\n" +
			"1,03/13/24 02:00:00 PM,77.000,40.125\n2,03/13/24 02:01:00 PM,,,Logged\n", want: "13:00 humidity=40.125 temperature=25", says: "UTC+01:00, as the file says"},
		{name: "a status for each value", file: "time,co2,Status,temp,Status\n2024-03-13 13:00,0,Fault,20,OK\n2024-03-13 13:05,500,OK,0,Bad\n", want: "13:00 temperature=20 13:05 co2=500"},
		{name: "a status by name", file: "time,Carbon dioxide,temp,CO2 fault,fan_status\n2024-03-13 13:00,0,20,1,1\n2024-03-13 13:05,500,,0,\n", want: "13:00 fan_status=1 temperature=20 13:05 co2=500"},
		{name: "a status in the cell", file: "time,co2\n2024-03-13 13:00,0.0 {fault}\n2024-03-13 13:05,500 {ok}\n", want: "13:05 co2=500"},
		{name: "an unknown status", file: "time,co2,quality\n2024-03-13 13:00,500,192\n", want: "13:00 co2=500", says: `"192" in column "quality" is no known fault flag`},
	})
}

func TestBadRowsAreReportedAndCostNothingElse(t *testing.T) {
	const header, good, want = "time,co2,temp\n", "2024-03-13 13:05,500,20\n", "13:05 co2=500 temperature=20"
	var cases []readCase
	for row, says := range map[string]string{
		"2024-02-30 13:00,1,2":          `in.csv:2: "2024-02-30 13:00" is not a date and time`,
		"2024-03-13 25:00,1,2":          `"2024-03-13 25:00" is not`,
		"yesterday,-1,-":                `"yesterday" is not`,
		",612,20":                       `"" is not`,
		"45364,612,20":                  `"45364" is not`,
		"2024-03-13 13:00,6l2,Inf":      `"6l2" for "co2" is not a number`,
		"2024-03-13 13:00,1e999,":       `"1e999" for "co2" is not a number`,
		"2024-03-13 13:00,612 cfm,":     `"cfm" is not a unit of co2`,
		"2024-03-13 13:00,612,20,5":     "has 4 cells where the header has 3",
		"2024-03-13 13:00,61":           "has only 2 of the header's 3 cells",
		`2024-03-13 13:00,"612,#DIV/0!`: `"\"612" for "co2"`,
		"logger restarted":              `in.csv:2: no time or value in "logger restarted"`,
	} {
		cases = append(cases, readCase{name: row, file: header + row + "\n" + good + good, want: "13:05 co2=500 co2=500 temperature=20 temperature=20", says: says, bad: 1})
	}
	testReads(t, append(cases,
		readCase{name: "the row's other cells", file: header + "2024-03-13 13:05,x,20\n", want: "13:05 temperature=20", bad: 1},
		readCase{name: "in the last line", file: header + good + "soon,x,y\n", want: want, says: "in.csv:3:", bad: 1},
		readCase{name: "many", file: header + good + strings.Repeat("1,2,3\n", 25), want: want, says: "25 bad rows, of which the first 10 are shown", bad: 25},
		readCase{name: "pushed into an empty column", file: "time,co2,temp,note\n2024-03-13 13:05,500,20,\n2024-03-13 13:10,612,5,20,\n", want: want, bad: 1},
		readCase{name: "lines count through a quoted break", file: "time,note,co2\n2024-03-13 13:05,\"a\r\nb\",500\r\n\r\n2024-03-13 13:10,,x\n", want: "13:05 co2=500", says: "in.csv:5:", bad: 1},
		readCase{name: "no room", file: "time,room,co2\n2024-03-13 13:05,,400\n2024-03-13 13:05,a,500\n", want: "13:05 a.co2=500", says: `column "room" needs a name`, bad: 1},
		readCase{name: "implausible is not bad", file: header + "2024-03-13 13:05,-5,999\n", want: "13:05 co2=-5 temperature=999"},
	))
}

func TestFilesThatAreRefused(t *testing.T) {
	testRefusals(t, false, []refusal{
		{name: "empty", says: "in.csv: is empty"},
		{name: "separators only", file: "\ufeff\r\n,,\r\n", says: "is empty"},
		{name: "header only", file: "time,co2\n", says: "no rows below it"},
		{name: "no header", file: "2024-03-13 13:00,612\n2024-03-13 13:05,612\n", says: "has no header; add"},
		{name: "xls", file: "\xd0\xcf\x11\xe0\xa1\xb1", says: "save it as .xlsx"},
		{name: "gzip", file: "\x1f\x8b\x08", says: "zcat"},
		{name: "binary", file: "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 100), says: "is binary"},
		{name: "UTF-16 without BOM", file: utf16(clean, unicode.LittleEndian, unicode.IgnoreBOM), says: "add --encoding utf-16le"},
		{name: "all bad", file: "time,co2\n0,612\n300,612\n", says: `in.csv:2: "0" is not a date and time`},
		{name: "one of two all bad", file: clean + nextFile + "time,rh\n0,61\n", says: "none has a reading"},
		{name: "no values", file: "time,co2\n2024-03-13 13:00,No Data\n", says: "has no reading in its 1 row"},
		{name: "no dates", file: "time,co2\n13:00,612\n", says: "times of day but no dates"},
		{name: "PM apart", file: "date,time,,co2\n2024-03-13,1:00,PM,612\n", says: "AM and PM in a column of their own"},
		{name: "hours apart", file: "date,hour,co2\n2024-03-13,13,612\n", says: "write them as times of day"},
		{name: "second table", file: clean + "time,temp,co2\n2024-03-13 14:00,20,612\n", says: "line 4 begins a second table"},
		{name: "second history", file: historyFile + strings.Replace(historyFile, "CO2", "RMT", 1), says: "line 9 begins a second table"},
		{name: "long line", file: clean + strings.Repeat("x", 300_000), says: "line 4 is longer than the limit of 256 KiB"},
		{name: "many columns", file: "time" + strings.Repeat(",a", 2000) + "\n", says: "limit of 2000 columns"},
		{name: "two rooms, one id", file: "time,room,co2\n2024-03-13 13:00,Room 1,500\n2024-03-13 13:00,Room/1,600\n", says: `"Room 1" and "Room/1" would both get the id "Room-1"`},
	})
}
