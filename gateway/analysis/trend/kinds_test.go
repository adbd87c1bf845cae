package trend

import (
	"strings"
	"testing"
)

// rows is a file whose rows begin with a time of 2024-03-13, such as "13:00,612".
func rows(header string, rows ...string) string {
	return header + "\n2024-03-13 " + strings.Join(rows, "\n2024-03-13 ") + "\n"
}

func TestALongFilesOwnColumnNames(t *testing.T) {
	const want = "13:00 co2=612 temperature=21.5"
	var cases []readCase
	for _, header := range []string{
		"Object Name,Object Value", "Point,Present Value", "Item,Sample Value", "key,value", "_field,_value", "Tag,Trend Value",
		"Bezeichnung,Wert", "Signal,Messung", "Parameter,Result",
	} {
		cases = append(cases, readCase{name: header, file: rows("time,"+header, "13:00,ZN-CO2,612", "13:00,ZN-T,21.5"), want: want})
	}
	testReads(t, append(cases,
		readCase{name: "the column that has the names", want: want, file: rows("_time,_measurement,_field,_value", "13:00,climate,co2,612", "13:00,climate,temp,21.5")},
		readCase{name: "beside a path", want: want, file: rows("time,Name Path Reference,Object Name,Object Value",
			"13:00,S1:E2/FC-1.AI1,VAV-7.ZN-Q.Trend - Present Value (Trend2),612 ppm", "13:00,S1:E2/FC-1.AI2,ZN-T.Trend - Present Value (Trend1),70.7 deg F")},
		readCase{name: "points that hold words", want: "13:00 co2=612", says: `"SF-S": holds no numbers`, file: rows("time,Point,Value", "13:00,SF-S,On", "13:00,CO2,612")},
		readCase{name: "beside a battery", want: "13:00 co2=612", file: rows("time,point,value,battery", "13:00,co2,612,90")},
		readCase{name: "by a mapped name", want: "13:00 co2=612", flags: "--map co2=AI.1", file: rows("time,Objekt,Wert", "13:00,AI.1,612", "13:00,AI.2,3")},
		readCase{name: "a remark is no name", want: "13:00 co2=612 voc=3", file: rows("time,co2,voc,remark", "13:00,612,3,temp")},
	))
}

func TestRawBesideCorrected(t *testing.T) {
	testReads(t, []readCase{
		{name: "both marked", file: oneRow("CO2 (ppm) raw,CO2 (ppm) corrected", "650,612"), want: "13:00 co2=612", says: `"CO2 (ppm) raw": is also there corrected`},
		{name: "one marked", file: oneRow("rco2_corrected,rco2,atmp,atmpCompensated,raw_rh,rh", "612,650,23,21,40,44"), want: "13:00 co2=612 humidity=44 temperature=21"},
		{name: "raw alone", file: oneRow("co2_raw,co2_corrected", "650,"), want: "13:00 co2=650"},
		{name: "raw in counts", file: oneRow("temp_raw,temp", "70,21"), want: "13:00 temperature=21"},
		{name: "chosen", file: oneRow("co2_raw,co2_corrected", "650,612"), flags: "--map co2=co2_raw", want: "13:00 co2=650"},
		{name: "long, in two columns", file: rows("time,point,raw value,corrected value", "13:00,co2,650,612"), want: "13:00 co2=612"},
		{name: "long, by room", file: rows("time,room,point,value", "13:00,a,CO2,650", "13:00,b,CO2,700", "13:00,a,CO2 corrected,612"), want: "13:00 a.co2=612 b.co2=700"},
	})
	testRefusals(t, true, []refusal{
		{name: "of two places", file: oneRow("desk_co2,shelf_co2_corrected", "650,612"), says: "--map co2=desk_co2 or"},
		{name: "mostly missing", file: rows("time,co2_raw,co2_corrected", "13:00,650,", "13:05,650,", "13:10,650,612"), says: "--map co2=co2_raw or"},
	})
}

func TestSeveralDevices(t *testing.T) {
	const want = "13:00 north.co2=612 south.co2=1400"
	two := rows("time,Device,co2", "13:00,north,612", "13:00,south,1400")
	var cases []readCase
	for _, name := range []string{"Entity Name", "device_id", "Sensor", "Location Name", "Serial Number", "DevEUI", "DEVICEID", "topic", "name", "Gerät"} {
		cases = append(cases, readCase{name: name, file: strings.Replace(two, "Device", name, 1), want: want, says: "each is taken for a room"})
	}
	testReads(t, append(cases,
		readCase{name: "by number", file: rows("time,locationId,rco2", "13:00,7,612", "13:01,8,1400"), want: "13:00 7.co2=612 13:01 8.co2=1400"},
		readCase{name: "by name before number", file: rows("time,Location ID,Site,Location Name,co2", "13:00,7,HQ,north,612", "13:00,8,HQ,south,1400"), want: want},
		readCase{name: "long", file: rows("time,device,parameter,value", "13:00,north,co2,612", "13:00,south,co2,1400"), want: want},
		readCase{name: "one after the other", file: "time,device,co2\n" + strings.Repeat("2024-03-13 13:00,north,\n", 3*sampleRows) + strings.TrimPrefix(two, "time,Device,co2\n"), want: want},
		readCase{name: "one of them", file: two, flags: "--room south", want: "13:00 south.co2=1400"},
		readCase{name: "all in one room", file: two, flags: "--room lab --map room=@none", want: "13:00 lab.co2=612 lab.co2=1400"},
		readCase{name: "only one", file: rows("time,device,co2", "13:00,north,612"), flags: "--room lab", want: "13:00 lab.co2=612"},
		readCase{name: "each with its own quantity", file: rows("time,device,co2,temp,battery", "13:00,a,612,,90", "13:00,b,,21,90"), want: "13:00 battery=90 battery=90 co2=612 temperature=21"},
		readCase{name: "numbered rows", file: rows("time,id,co2", "13:00,1,612", "13:00,2,613", "13:05,3,640", "13:10,4,650"), want: "13:00 co2=612 co2=613 13:05 co2=640 13:10 co2=650"},
		readCase{name: "a column of words that is none", file: rows("time,mode,co2", "13:00,day,612", "13:05,night,640", "13:10,day,650"), want: "13:00 co2=612 13:05 co2=640 13:10 co2=650"},
	))
	testRefusals(t, true, []refusal{
		{name: "under any other name", file: rows("time,Kasten,co2", "13:00,north,612", "13:00,south,1400", "13:05,north,640"), says: "add --map room=Kasten if these are rooms"},
		{name: "by a bare id", file: rows("time,id,co2", "13:00,1,612", "13:00,2,1400", "13:05,1,640"), says: "--map room=id"},
		{name: "taking turns", file: rows("time,Kasten,co2", "13:00,a,612", "13:01,b,1400", "13:05,a,640", "13:06,b,1420"), says: `"a" and of "b" in column "Kasten"`},
		{name: "given a room", file: two, flags: "--room lab", says: `there are "north", "south"; if these devices are all in that room, add --map room=@none`},
	})
}

func TestPointsNamedByTitleOrFile(t *testing.T) {
	point := func(name, header, value string) string { return name + afterName + rows(header, "13:00,"+value) }
	const co2 = "13:00 co2=612"
	testReads(t, []readCase{
		{name: "a set of files", want: "13:00 co2=612 temperature=25", says: `"OA-T" is not read (weather)`,
			file: point("Rm7_CO2_2024-03-13.csv", "time,Value", "612") + nextFile + point("ZN$2dT (1).CSV", "time,Value (°F)", "77") + nextFile + point("OA-T.csv", "time,Value", "5")},
		{name: "under its unit", file: point("co2 export.txt", "time,ppm", "612"), want: co2},
		{name: "a wing is no unit", file: point("Temp wing F.csv", "time,Value (°C)", "21"), want: "13:00 temperature=21"},
		{name: "a title, with a line for the unit", file: point("export.csv", "Point name:,VAV-2 ZN-T\nUnits:,deg F\n\ntime,Value", "77"), want: "13:00 temperature=25"},
		{name: "the title before the file", file: point("temp.csv", "Trend log: CO2 lab\ntime,Value", "612"), want: co2},
		{name: "the column before both", file: point("temp.csv", "Humidity\ntime,co2", "612"), want: co2},
		{name: "mapped by its file", file: point("AI3.csv", "time,Value", "612") + nextFile + point("AI4.csv", "time,Value", "44"), flags: "--map co2=AI3 --map humidity=AI4", want: co2 + " humidity=44"},
		{name: "of several devices", file: point("co2.csv", "time,sensor,value", "north,612\n2024-03-13 13:00,south,1400"), want: "13:00 north.co2=612 south.co2=1400"},
		{name: "a long file keeps its names", file: point("co2.csv", "time,point,value", "voc,3"), want: "13:00 voc=3"},
		{name: "a room a file", file: point("a.csv", "time,co2", "612") + nextFile + point("b 2.csv", "time,co2", "700"), flags: "--map room=@file", want: "13:00 a.co2=612 b-2.co2=700"},
	})
	testRefusals(t, true, []refusal{
		{name: "no name", file: point("AI3.csv", "time,Value (°F)", "70"), says: "as in --map temperature=AI3"},
		{name: "two names", file: point("temp_and_co2.csv", "time,Value", "21"), says: "no quantity is recognised"},
		{name: "a scratch file", file: point("tmp.csv", "time,Value", "21"), says: "no quantity is recognised"},
		{name: "the title says outside", file: point("temp.csv", "Outdoor temp\ntime,Value", "5"), says: "is not read (weather)"},
		{name: "two rooms", file: point("Rm7 CO2 east.csv", "time,Value", "612") + nextFile + point("Lab CO2.csv", "time,Value", "700"), says: "add --map room=@file"},
		{name: "numbered fields", file: oneRow("entry_id,field1,field2,latitude,remark", "1,21.5,612,,"), says: `"field1", "field2"; name one with --map`},
		{name: "numbered fields and a place", file: oneRow("field1,latitude,longitude", "612,52.5,13.4"), says: `among "field1"`},
	})
}

func TestStates(t *testing.T) {
	testReads(t, []readCase{
		{name: "words and numbers", file: rows("time,motion,presence,Door Status,window", "13:00,ON,1,Closed,30", "13:05,No motion,0,open {ok},0"),
			want: "13:00 door=0 motion=1 presence=1 window=1 13:05 door=1 motion=0 presence=0 window=0"},
		{name: "a contact is true when shut", file: rows("time,contact", "13:00,true", "13:05,0", "13:10,open"), want: "13:00 door=0 13:05 door=1 13:10 door=1", says: "add --map door=contact:open"},
		{name: "that of a window", file: oneRow("contact", "false"), flags: "--map window=contact", want: "13:00 window=1"},
		{name: "unless it is said to be open", file: oneRow("Window contact,AI3", "1,1"), flags: "--map window=Window contact:open --map door=AI3:closed", want: "13:00 door=0 window=1"},
		{name: "entities", want: "13:00 door=1 motion=1 13:05 presence=0", file: rows("last_changed,entity_id,state",
			"13:00,binary_sensor.office_motion,on", "13:00,binary_sensor.office_door_contact,on", "13:00,binary_sensor.office_motion_battery,off",
			"13:00,light.office_light,on", "13:00,binary_sensor.office_occupancy,unavailable", "13:05,binary_sensor.office_occupancy,off")},
		{name: "occupied under any name", file: rows("time,co2,Status", "13:00,612,Occupied", "13:05,612,Vacant"), want: "13:00 co2=612 presence=1 13:05 co2=612 presence=0"},
		{name: "a schedule is none", file: oneRow("co2,OCC-MODE,label", "612,Occupied,occupied"), want: "13:00 co2=612"},
		{name: "nor are numbers", file: oneRow("co2,Occupancy,occupant_presence", "612,1,True"), want: "13:00 co2=612", says: "--map presence=Occupancy"},
		{name: "unless mapped", file: oneRow("Occupancy", "3"), flags: "--map presence=Occupancy", want: "13:00 presence=1"},
		{name: "a flag for a state", file: rows("time,Door,Door Status", "13:00,1,fault", "13:05,1,ok"), want: "13:05 door=1"},
		{name: "another word", file: rows("time,door", "13:00,open", "13:05,ajar"), want: "13:00 door=1", says: `"ajar" for "door" is neither`, bad: 1},
		{name: "a contact's name", file: oneRow("co2,contact", "612,Ada"), want: "13:00 co2=612"},
	})
}

func TestActivity(t *testing.T) {
	testReads(t, []readCase{
		{name: "units", file: oneRow("Power (kW),Lights (W),Illuminance (fc),People In", "1.5,80,10,7"), want: "13:00 light=107.639 lighting_power=80 people_in=7 power=1500"},
		{name: "a unit that passes", file: oneRow("Light (%),Battery (V)", "40,2.9"), want: "13:00 battery=2.9 light=40", says: "for light in %: 1 reading"},
		{name: "words are no level", file: oneRow("co2,light,power", "612,on,OFF"), want: "13:00 co2=612"},
		{name: "the plain name wins", file: oneRow("desk_light,light", "1,2"), want: "13:00 desk_light=1 light=2"},
		{name: "or the one with a unit", file: oneRow("illuminance,illuminance_lux", "20000,100"), want: "13:00 illuminance=20000 light=100"},
		{name: "or none", file: oneRow("light_1,light_2", "1,2"), want: "13:00 light_1=1 light_2=2", says: "choose with --map light=NAME"},
		{name: "or the chosen one", file: oneRow("light_1,light_2", "1,2"), flags: "--map light=light_2", want: "13:00 light=2 light_1=1"},
		{name: "batteries stop nothing", want: "13:00 co2=612", says: "one of several that could be battery",
			file: rows("time,entity_id,state", "13:00,sensor.a_battery,90", "13:00,sensor.b_battery,80", "13:00,sensor.a_co2,612")},
	})
}
