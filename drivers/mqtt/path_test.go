package mqtt

import (
	"fmt"
	"strings"
	"testing"
)

func TestSpellingsOfAnItem(t *testing.T) {
	root := parsePayload(`{"values":[{"id":"flow","n":1,"v":350},{"id":"co2","n":2,"v":900}]}`)
	for _, p := range []path{
		`values[id=co2].v`, `values.[id=co2].v`, `values.id=co2.v`, `values[id = "co2"].v`, `values[id=='co2'].v`, `values[@id='co2'].v`,
		`values[?(@.id == 'co2' && @.n == 2)].v`, `values[?id=='co2'].v`, `values.#(id=="co2").v`, `values[n=2.0].v`,
		`values[co2].v`, `values["co2"].v`, `values[1].v`, `values.1.v`,
	} {
		if got := p.at(root).text(); got != "900" {
			t.Errorf("%s is %s", p, got)
		}
	}
	for _, p := range []path{`values[id!=flow].v`, `values[n>=1].v`, `values[id=co2.v`, `values[id=co2].w`, `values[].v`} {
		if found, _ := p.in(root); found.value != nil {
			t.Errorf("%s is %s", p, found.text())
		}
	}
}

func TestAnIndexKeepsToItsItem(t *testing.T) {
	// Each list is its items' names; the result is the name of the one that was read.
	values := map[string]int{"co2": 1, "flow": 2, "battery": 3, "7": 7, "8": 8, "9": 9}
	for _, tc := range []struct{ name, index, lists, want string }{
		{"an item is left out", "0", "co2,flow flow co2,flow", "co2 - co2"},
		{"the one before it is left out", "1", "co2,flow flow co2", "flow flow -"},
		{"the order changes", "0", "co2,flow flow,co2", "co2 co2"},
		{"an item is added behind", "0", "co2 co2 co2,flow flow", "co2 co2 co2 -"},
		{"another takes its place", "0", "co2,flow co2,flow battery,flow battery,co2", "co2 co2 - co2"},
		{"the first list was short", "0", "flow co2,flow flow", "flow co2 -"},
		{"either may be meant", "0", "flow flow co2,flow flow", "flow flow ! !"},
		{"each comes alone", "0", "co2 flow co2", "co2 ! !"},
		{"numbered channels", "0", "7,8 8 7,8", "7 - 7"},
		{"serial numbers", "0", "8,7 9,8", "8 9"},
	} {
		d, _ := sensor(t, "l."+tc.index+".v")
		var got []string
		for list := range strings.FieldsSeq(tc.lists) {
			var items []string
			for name := range strings.SplitSeq(list, ",") {
				items = append(items, fmt.Sprintf(`{"name":%q,"v":%d}`, name, values[name]))
			}
			samples, err := d.Decode([]byte(`{"l":[`+strings.Join(items, ",")+`]}`), false)
			if err != nil {
				t.Fatalf("%s: %v", tc.name, err)
			}
			read := "-"
			for _, v := range samples[0].Values {
				for name, number := range values {
					if v.Number == float64(number) {
						read = name
					}
				}
				if v.Err != nil && strings.Contains(v.Err.Error(), "as in `[name=") {
					read = "!"
				}
			}
			got = append(got, read)
		}
		if got := strings.Join(got, " "); got != tc.want {
			t.Errorf("%s: read %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestAnItemThatHasMovedKeepsItsUnit(t *testing.T) {
	d, _ := sensor(t, "l.1.v")
	const power, light = `{"id":"power","v":2,"u":"kW"}`, `{"id":"light","v":9,"u":"lx"}`
	for _, items := range []string{light + "," + power, power + "," + light} {
		if samples, err := d.Decode([]byte(`{"l":[`+items+`]}`), false); err != nil || show(samples) != "l.1.v=2kW" {
			t.Errorf("%s gave %q, %v", items, show(samples), err)
		}
	}
}
