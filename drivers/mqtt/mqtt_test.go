package mqtt

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
)

// sensor configures a device from words such as "time=ts co2 a.b": its keys,
// and the path of each read. It is an hour east of UTC.
func sensor(t testing.TB, words string) (drivers.Subscribed, []string) {
	table := &drivertest.Table{Keys: drivertest.Keys{"topic": "in"}}
	setup := drivertest.Setup(t, table)
	setup.Timezone = time.FixedZone("", 3600)
	for word := range strings.FieldsSeq(words) {
		if key, value, ok := strings.Cut(word, "="); ok {
			table.Keys[key] = value
		} else {
			setup.Reads = append(setup.Reads, drivers.Read{From: drivers.ChannelName(word), Settings: table})
		}
	}
	return Driver.Configure(setup).(drivers.Subscribed), table.Rejected
}

// show writes each sample as its time of day and values, with ! for a bad one.
func show(samples []drivers.Sample) string {
	var shown []string
	for _, sample := range samples {
		var words []string
		if !sample.Stamp.IsZero() {
			words = append(words, sample.Stamp.UTC().Format("15:04:05.999"))
		}
		for _, v := range sample.Values {
			if v.Err != nil {
				words = append(words, string(v.Channel)+"!")
			} else {
				words = append(words, fmt.Sprintf("%s=%v%s", v.Channel, v.Number, v.Unit))
			}
		}
		shown = append(shown, strings.Join(words, " "))
	}
	return strings.Join(shown, "; ")
}

var goodPayloads = []struct{ sensor, payload, want string }{
	{"co2", "742", "co2=742"},
	{"co2", " \"7.5e2\"\r\n\x00", "co2=750"},
	{"motion", "ON", "motion=1"},
	{"a b c d", `{"a":" 21.5","b":true,"c":"off","d":false}`, "a=21.5 b=1 c=0 d=0"},
	{"a a", "\uFEFF" + `{"a":1}`, "a=1"},
	{"a b", `{"b":2}`, "b=2"},
	{"a b c d e f", `{"a":null,"b":"nan","c":1e999,"d":[1],"e":"","f":5}`, "b! c! d! e! f=5"},
	{"a b c", `{"a":nan,"b": -Infinity,"c":5}`, "a! b! c=5"},
	{"pm2.5 x.temperature:0.tC", `{"pm2":{"4":0},"pm2.5":9,"x":{"temperature:0":{"tC":21}}}`, "pm2.5=9 x.temperature:0.tC=21"},
	{`# @this a* a|b a\ é`, `{"ab":0,"#":1,"@this":2,"a*":3,"a|b":4,"a\\":5,"\u00e9":6}`, `#=1 @this=2 a*=3 a|b=4 a\=5 é=6`},
	{"l.1.v l.#", `{"l":[{"v":1},{"v":2}]}`, "l.1.v=2"},
	{"1.v", `[{"v":1},{"v":2}]`, "1.v=2"},
	{"v", `{"s":"` + strings.Repeat(`[\"`, 99) + `","v":1}`, "v=1"},
	{"S.Temperature S.Humidity S.Pressure", `{"S":{"Temperature":70,"Humidity":40,"Pressure":750},"TempUnit":"F","PressureUnit":"mmHg"}`, "S.Temperature=70°F S.Humidity=40 S.Pressure=750mmHg"},
	{"time=params.ts params.t", `{"method":"NotifyStatus","params":{"ts":1772442904,"wifi":{}}}`, "09:15:04"},

	{"time=t v", `{"t":1772442904.12,"v":1}`, "09:15:04.12 v=1"},
	{"time=t v", `{"t":"1772442904120","v":1}`, "09:15:04.12 v=1"},
	{"time=t v", `{"t":"2026-03-02T11:15:04.120+02:00","v":1}`, "09:15:04.12 v=1"},
	{"time=t v", `{"t":"2026-03-02T11:15:04+0200","v":1}`, "09:15:04 v=1"},
	{"time=t v", `{"t":"2026-03-02 10:15:04.5","v":1}`, "09:15:04.5 v=1"},

	{"time=t v", `[{"t":1772409660,"v":1},{"t":"soon","v":2},7,{"t":1772409720,"v":4}]`, "00:01:00 v=1; v!; v!; 00:02:00 v=4"},
	{"time=t v", `[]`, ""},
	{"time=0 1", `[[1772409660,1],[1772409720,2]]`, "00:01:00 1=1; 00:02:00 1=2"},
	{"time=0 1", `[1772409660,1]`, "00:01:00 1=1"},
	{"batch=a.log time=t Temperature", `{"TempUnit":"F","a":{"log":[{"t":1772409660,"Temperature":70}]}}`, "00:01:00 Temperature=70°F"},
}

func TestGoodPayloads(t *testing.T) {
	for _, tc := range goodPayloads {
		d, _ := sensor(t, tc.sensor)
		if samples, err := d.Decode([]byte(tc.payload), false); err != nil || show(samples) != tc.want {
			t.Errorf("%s: %s gave %q, %v; want %q", tc.sensor, tc.payload, show(samples), err, tc.want)
		}
	}
}

func TestBadPayloads(t *testing.T) {
	for _, tc := range []struct{ sensor, payload, want string }{
		{"a b", "\xff\n\x1b[2J", `got "\xff\n\x1b[2J"`},
		{"a b", "742", "one read"},
		{"v", "", "is empty"},
		{"v", `{"v":7`, "expected valid JSON, got `{\"v\":7`"},
		{"v", `{"v":7}{"v":8}`, "expected valid JSON"},
		{"v", strings.Repeat("[", 256<<10), "32 levels"},
		{"co2 t", `{"CO2":742}`, "one of [\"co2\" \"t\"], got `{\"CO2\":742}`"},
		{"params.t", `{"method":"NotifyFullStatus","params":{}}`, "check from"},
		{"time=t v", `742`, "no stamp"},
		{"time=t v", `{"v":1}`, `no stamp: expected one at "t"`},
		{"time=t v", `{"method":"NotifyStatus","v":1}`, "no stamp"},
		{"time=t v", `{"t":"02/03/2026","v":1}`, "got `02/03/2026`"},
		{"time=t v", `{"t":1772442904120000,"v":1}`, "Unix seconds or milliseconds"},
		{"time=t v", `{"t":"2200-01-02T00:00:00Z","v":1}`, "to 2199"},
		{"time=t v", `{"t":"NaN","v":1}`, "expected a time"},
		{"v", `[{"v":1}]`, "set time"},
		{"time=t v", `[{"v":1},{"v":2}]`, "item 1: no stamp"},
		{"batch=log time=t v", `{"t":1772409660,"v":1}`, `a list at "log"`},
		{"time=t v", "[" + strings.Repeat("0,", maxBatch) + "0]", "at most 12000"},
	} {
		d, _ := sensor(t, tc.sensor)
		samples, err := d.Decode([]byte(tc.payload), false)
		if len(samples) > 0 || err == nil || !strings.Contains(err.Error(), tc.want) || len(err.Error()) > 250 {
			t.Errorf("%s: %.40q gave %q, %v; want a short error with %q", tc.sensor, tc.payload, show(samples), err, tc.want)
		}
	}
}

func TestRetainedMessageWithoutAStampIsNoError(t *testing.T) {
	for _, tc := range []struct{ sensor, payload, want string }{
		{"v", `742`, "v=742"},
		{"v", `{"t":1772409660,"v":1}`, "v=1"},
		{"v", `{"w":1}`, ""},
		{"v", `{"v":`, ""},
		{"v", ``, ""},
		{"time=t v", `{"v":1}`, "v=1"},
		{"time=t v", `{"t":1.33,"v":1}`, "v=1"},
		{"time=t v", `{"w":1}`, ""},
		{"time=t v", `ON`, "v=1"},
		{"time=t v w", `7`, ""},
		{"time=t v", `{"t":1772409660,"v":1}`, "00:01:00 v=1"},
	} {
		d, _ := sensor(t, tc.sensor)
		if samples, err := d.Decode([]byte(tc.payload), true); err != nil || show(samples) != tc.want {
			t.Errorf("%s: %s gave %q, %v; want %q", tc.sensor, tc.payload, show(samples), err, tc.want)
		}
	}
}

func TestSettings(t *testing.T) {
	for words, want := range map[string]string{
		"topic=a/+/b/# v":    "",
		"topic= v":           "topic: is missing",
		"topic=a/#/b v":      "topic: has #",
		"topic=a/b+ v":       "topic: has +",
		"topic=a\x00 v":      "topic: is over 1024 bytes or holds a control",
		"topic=$share/g/a v": "topic: is a shared",
		"time= v":            "time: is empty",
		"batch=log v":        "time: is missing",
		"$.a[0].b":           `as in "a.0.b"`,
		"":                   "read: is missing",
	} {
		_, rejected := sensor(t, words)
		if got := strings.Join(rejected, "\n"); len(rejected) != min(len(want), 1) || !strings.Contains(got, want) {
			t.Errorf("%q was rejected with %q, want %q", words, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, tc := range goodPayloads {
		f.Add(tc.sensor, []byte(tc.payload), false)
	}
	f.Fuzz(func(t *testing.T, words string, payload []byte, retained bool) {
		d, rejected := sensor(t, words)
		if len(rejected) > 0 {
			return
		}
		samples, err := d.Decode(payload, retained)
		if err != nil && (len(samples) > 0 || strings.Contains(err.Error(), "\n")) {
			t.Errorf("got %q beside the error %q", show(samples), err)
		}
		for _, sample := range samples {
			for _, v := range sample.Values {
				if v.Err == nil && (math.IsNaN(v.Number) || math.IsInf(v.Number, 0)) {
					t.Errorf("accepted %q", show(samples))
				}
			}
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	for name, payload := range map[string]string{
		"usual":  `{"t":1772442904120,"a":{"v":742}}`,
		"nested": "{" + strings.Repeat(`"a":`+strings.Repeat("[", 31)+strings.Repeat("]", 31)+",", 3900) + `"t":1}`,
		"broken": "{" + strings.Repeat(`"a":nan,`, 32_000),
	} {
		b.Run(name, func(b *testing.B) {
			d, _ := sensor(b, "time=t a.v")
			bytes := []byte(payload)
			b.ReportAllocs()
			for b.Loop() {
				_, _ = d.Decode(bytes, false) // Refusals are timed too.
			}
		})
	}
}
