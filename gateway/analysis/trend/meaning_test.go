package trend

import (
	"strings"
	"testing"
)

// oneRow is a wide file with one row at 13:00.
func oneRow(names, values string) string {
	return "time," + names + "\n2024-03-13 13:00," + values + "\n"
}

// longFile has one row at 13:00 for each "room,quantity,value,unit".
func longFile(rows ...string) string {
	return "time,room,quantity,value,unit\n2024-03-13 13:00," + strings.Join(rows, "\n2024-03-13 13:00,") + "\n"
}

func TestWhatIsTakenForWhat(t *testing.T) {
	testReads(t, []readCase{
		{name: "clean names pass", file: oneRow("Fan Speed,light,pm2.5,id,B1.AV.7", "1,2,3,4,5"), want: "13:00 fan_speed=1 light=2 pm2_5=3"},
		{name: "not the room's", file: oneRow("outdoor_co2,temp_setpoint,plug_energy,indoor_co2", "420,21,3,612"), want: "13:00 co2=612", says: `"outdoor_co2": weather`},
		{name: "outdoor by its group", file: ",Outdoor,Indoor\n" + oneRow("temp,co2", "5,612"), want: "13:00 co2=612"},
		{name: "mapped all the same", file: oneRow("outdoor_co2,co2", "420,612"), flags: "--map outdoor=outdoor_co2", want: "13:00 co2=612 outdoor=420"},
		{name: "presence is no input", file: oneRow("occupant_presence,occupant_count,Occupancy", "1,7,1"), want: "13:00 people=7", says: "--map people=Occupancy"},
		{name: "presence as the label", file: oneRow("co2,Occupancy", "612,1"), flags: "--map people=Occupancy", want: "13:00 co2=612 people=1"},
		{name: "chosen of two", file: oneRow("co2_1,co2_2", "500,600"), flags: "--map co2=co2_2", want: "13:00 co2=600", says: `"co2_1": --map takes another`},
		{name: "an empty rival", file: oneRow("co2_1,co2_2", ",600"), want: "13:00 co2=600", says: `"co2_1": has no values`},
		{name: "a foreign unit", file: oneRow("co2,Air flow (%)", "612,50"), want: "13:00 co2=612", says: `"%" is not a unit of air_flow`},
		{name: "roles by --map", file: "a,b,c,d,e\n2024-03-13 13:01,2024-03-13 13:00,lab,co2,612\n",
			flags: "--map arrival=a --map time=b --map room=c --map quantity=d --map value=e", want: "13:00 lab.co2=612", says: `"a" for arrival`},
		{name: "long names pass unchanged", file: longFile("a,outdoor_co2,420,", "a,VOC,5,ppb", "a,occupancy,1,"), want: "13:00 a.VOC=5 a.outdoor_co2=420"},
		{name: "long name mapped", file: longFile("a,t1,77,", "b,temperature,20,"), flags: "--map temperature=t1:F", want: "13:00 a.temperature=25 b.temperature=20"},
		{name: "units by row", file: longFile("a,temperature,77,°F", "a,temperature,300,K", "a,air_flow,1,m3/s"), want: "13:00 a.air_flow=3600 a.temperature=25 a.temperature=26.85", says: "in °F and K, converted"},
		{name: "°C is assumed aloud", file: oneRow("temp", "21"), want: "13:00 temperature=21", says: "in °C (assumed)"},
		{name: "70 °C if it says so", file: oneRow("temp", "70"), flags: "--map temperature=temp:C", want: "13:00 temperature=70"},
		{name: "one glitch", file: longFile("a,temperature,20,", "a,temperature,21,", "a,temperature,85,"), want: "13:00 a.temperature=20 a.temperature=21 a.temperature=85", says: "1 of its values in room a look like °F"},
		{name: "the flag overrides aloud", file: oneRow("Temp (°C)", "77"), flags: "--map temperature=Temp:F", want: "13:00 temperature=25", says: "says °C, but is read as °F"},
		{name: "1.234 by the flag", file: "time;light\n2024-03-13 13:00;1.234\n", flags: "--decimal comma", want: "13:00 light=1234"},
		{name: "1.234 by a later row", file: "time;light\n2024-03-13 13:00;1.234\n2024-03-13 13:05;1.5\n", want: "13:00 light=1.234 13:05 light=1.5"},
		{name: "1.234 by what can be", file: "time;co2\n2024-03-13 13:00;1.234\n", want: "13:00 co2=1234", says: `"1.234" on line 2 is read as 1234`},
		{name: "overlapping files", file: clean + nextFile + clean, want: "13:00 co2=612 co2=612 temperature=20.5 temperature=20.5 13:15 co2=1871 co2=1871 temperature=-1.25 temperature=-1.25", says: "overlaps"},
	})
}

func TestRooms(t *testing.T) {
	testReads(t, []readCase{
		{name: "given", file: oneRow("co2", "612"), flags: "--room lab", want: "13:00 lab.co2=612"},
		{name: "selected", file: longFile("a,co2,500,", "Room 2,co2,600,"), flags: "--room Room 2", want: "13:00 Room-2.co2=600", says: "only room Room-2"},
		{name: "made valid", file: longFile("B\xfcro 1.2,co2,500,", "Büro\u00a01.2,co2,600,"), want: "13:00 Buro-1-2.co2=500 Buro-1-2.co2=600", says: `"Büro 1.2" is now Buro-1-2`},
		{name: "one name in two buildings", file: oneRow("building,room,co2", "A,1,500\n2024-03-13 13:00,B,1,600"), want: "13:00 1.co2=500 1.co2=600", says: `"A" and "B" in column "building" are all read as room "1"`},
		{name: "an accent stored apart", file: longFile("Büro,co2,500,", "Bu\u0308ro,co2,600,"), want: "13:00 Buro.co2=500 Buro.co2=600"},
		{name: "case is kept", file: longFile("Lab,co2,500,", "lab,co2,600,"), want: "13:00 Lab.co2=500 lab.co2=600", says: "differ only in case"},
	})
	seen := map[string]string{}
	for _, name := range []string{"教室 1", "会議室 1", "Зал", "???", "!", strings.Repeat("a", 70), strings.Repeat("a", 71)} {
		id := RoomID(name)
		if other, ok := seen[string(id)]; ok || !id.Valid() {
			t.Errorf("RoomID(%q) = %q, which is invalid or that of %q", name, id, other)
		}
		seen[string(id)] = name
	}
}

func TestQuestionsNameTheFlag(t *testing.T) {
	testRefusals(t, true, []refusal{
		{name: "70 without a unit", file: oneRow("Zone Temp", "70"), says: "add --map 'temperature=Zone Temp:F'"},
		{name: "by its legend", file: legendFile, says: "add --map temperature=B2.RM7.RMT:F"},
		{name: "in one room of a long file", file: longFile("a,temperature,20,", "b,temperature,0,", "b,temperature,0,", "b,temperature,70,"), says: "--map temperature=temperature:F"},
		{name: "supply air", file: oneRow("SAT", "55"), says: "--map supply_temperature=SAT:F"},
		{name: "kelvin", file: oneRow("temp", "293"), says: "--map temperature=temp:K"},
		{name: "pascal", file: oneRow("pressure", "101325"), says: "--map pressure=pressure:Pa"},
		{name: "two columns", file: oneRow("co2,desk_co2", "500,600"), says: "--map co2=co2 or --map co2=desk_co2"},
		{name: "two columns of one name", file: oneRow("co2,co2", "500,600"), says: "--map co2=#2 or --map co2=#3"},
		{name: "a map that fits two", file: oneRow("co2,co2", "500,600"), flags: "--map co2=co2", says: "fits columns 2 and 3"},
		{name: "two entities", file: entityFile, says: "--map co2=sensor.desk_co2 or --map co2=sensor.door_co2"},
		{name: "two rooms' histories", file: historyFile + nextFile + strings.Replace(historyFile, "Rm7", "Rm8", 1), says: "could both be co2"},
		{name: "a time for each value", file: oneRow("co2,time,temp", "612,2024-03-13 13:07,20"), says: "--map time=#1"},
		{name: "a column of zones", file: oneRow("Time zone,co2", "Europe/Berlin,612"), says: "name it with --timezone"},
		{name: "nothing known", file: oneRow("AI.1,AI.2", "1,2"), says: `no quantity is recognised among "AI.1", "AI.2"`},
		{name: "mistyped map", file: legendFile, flags: "--map temperature=RMT:F", says: `nothing is called "RMT"; there are`},
		{name: "mistyped unit", file: oneRow("temp", "70"), flags: "--map temperature=temp:Reaumur", says: "use °C or °F or K"},
		{name: "presence as an input", file: oneRow("co2,occupied", "612,1"), flags: "--map pir=occupied", says: "can only be taken for people"},
		{name: "no such room", file: longFile("a,co2,500,"), flags: "--room b", says: `--room b: there is no such room; there are "a"`},
		{name: "1,234", file: "time;light\n2024-03-13 13:00;1,234\n", says: `"1,234" on line 2 is 1.234 or 1234; name the decimal mark with --decimal`},
		{name: "a wrong encoding", file: clean, flags: "--encoding utf-16le", says: "check --encoding"},
		{name: "prose", file: "Dear all,\nthe export is attached.\n", says: "--map time=COLUMN"},
	})
}
