package mqtt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
)

// sensor configures a device from words such as "time=ts where:id=5 co2 a.b": its
// keys, and the path of each read. It is an hour east of UTC.
func sensor(t testing.TB, words string) (drivers.Subscribed, []string) {
	table := &drivertest.Table{Keys: drivertest.Keys{"topic": "in"}}
	setup := drivertest.Setup(t, table)
	setup.Timezone = time.FixedZone("", 3600)
	where := map[string]string{}
	for word := range strings.FieldsSeq(words) {
		key, value, _ := strings.Cut(word, "=")
		if field, ok := strings.CutPrefix(key, "where:"); ok {
			where[field], table.Keys["where"] = value, where
		} else if slices.Contains([]string{"topic", "time", "batch", "scale"}, key) {
			table.Keys[key] = value
		} else {
			setup.Reads = append(setup.Reads, drivers.Read{From: drivers.ChannelName(word), Settings: table})
		}
	}
	return Driver.Configure(setup).(drivers.Subscribed), table.Rejected
}

// show writes each sample as its time of day and values, with ! for a bad one,
// and - for a sample without either.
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
		shown = append(shown, cmp.Or(strings.Join(words, " "), "-"))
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

	// where
	{"where:id=5 t", `{"id":5,"t":21}`, "t=21"},
	{"where:id=5 t", `{"id":"05.0","t":21}`, "t=21"},
	{"where:id=500 t", `{"id":5e2,"t":21}`, "t=21"},
	{"where:id=5 t", `{"id":9,"t":4.5}`, ""},
	{"where:id=5 t", `{"id":-5,"t":4.5}`, ""},
	{"where:id=5 t", `{"t":4.5}`, ""},
	{"where:id=5 t", `{"id":9,"linkquality":80}`, ""},
	{"where:id=5 t", `4.5`, ""},
	{"where:id=5 t", `{"id":9,`, ""},
	{"where:id=5 t", ``, ""},
	{"where:id=00e1 t", `{"id":"00e2","t":1}`, ""},
	{"where:id=9007199254740993 t", `{"id":9007199254740992,"t":1}`, ""},
	{"where:a.kind=air where:ok=true t", `{"a":{"kind":"air"},"ok":true,"t":1}`, "t=1"},
	{"where:a.kind=air where:ok=true t", `{"a":{"kind":"air"},"ok":false,"t":1}`, ""},
	{"where:id=5 v", `[{"id":9,"v":1},{"id":5,"v":2},7]`, "v=2"},
	{"where:id=5 v", `[{"id":9,"v":1}]`, ""},
	{"where:id=5 time=t v", `[{"id":5,"t":1772409660,"v":1},{"id":9},{"id":5,"t":1772409720,"v":2}]`, "00:01:00 v=1; 00:02:00 v=2"},
	{"where:id=5 batch=l time=t v", `{"id":5,"l":[{"t":1772409660,"v":1}]}`, "00:01:00 v=1"},
	{"where:id=5 batch=l time=t v", `{"id":9,"l":[{"t":1772409660,"v":1}]}`, ""},
	{"where:id=5 batch=l time=t v", `{"id":9}`, ""},
	{"where:id=5 where:hub=a batch=l time=t v", `{"hub":"a","id":1,"t":1772409660,"l":[{"id":9,"v":1},{"id":5,"v":2}]}`, "00:01:00 v=2"},
	{"where:id=5 batch=l v", `{"l":[{"id":9,"v":1},{"id":5,"v":2}]}`, "v=2"},

	// Items of a list
	{"l[id=b].v", `{"l":[{"id":"a","v":1}]}`, "-"},
	{"l[id=a].v", `{"l":[{"id":"a","v":1},{"id":"a","v":2}]}`, "l[id=a].v!"},
	{"l[id=a,n=2].v", `{"l":[{"id":"a","n":1,"v":1},{"id":"a","n":"2","v":2}]}`, "l[id=a,n=2].v=2"},
	{"l[m.n=pm2.5].k[0]", `{"l":[{"m":{"n":"pm2"},"k":[1]},{"m":{"n":"pm2.5"},"k":[2]}]}`, "l[m.n=pm2.5].k[0]=2"},
	{"[n=a].v [n=b].v", `[{"n":"b","v":2}]`, "[n=b].v=2"},
	{"[n=a].v", `[{"n":"b","v":2}]`, "-"},
	{"l[id=a].v l[0]", `{"l":[{"id":"a","v":1}],"l[id=a]":{"v":2},"l[0]":3}`, "l[id=a].v=2 l[0]=3"},
	{"a[b=c] t[°C]", `{"a[b=c]":1,"t[°C]":2}`, "a[b=c]=1 t[°C]=2"},
	{"time=t a=b", `[{"t":1772409660,"a=b":1}]`, "00:01:00 a=b=1"},

	// JSON in a string
	{"objectJSON.co2", `{"objectJSON":"{\"co2\":640}"}`, "objectJSON.co2=640"},
	{"co2", `"{\"co2\":640}"`, "co2=640"},
	{"batch=l time=t v", `{"l":"[{\"t\":1772409660,\"v\":1}]"}`, "00:01:00 v=1"},
	{"a.v b", `{"a":"{\"v\":","b":1}`, "a.v! b=1"},
	{"a.0 b", `{"a":"[1,` + strings.Repeat("[", 30) + strings.Repeat("]", 31) + `","b":1}`, "a.0=1 b=1"},
	{"a.0 b", `{"a":"[1,` + strings.Repeat("[", 31) + strings.Repeat("]", 32) + `","b":1}`, "a.0! b=1"},

	// Nothing is known yet
	{"a", `{"a":null}`, "-"},
	{"time=t a", `{"a":null}`, "-"},
	{"a", `null`, "-"},

	// Messages that are normal without any of the fields
	{"object.data", `{"deviceInfo":{"devEui":"a1"},"devAddr":"01","fPort":0,"data":""}`, "-"},
	{"object.co2", `{"deviceInfo":{"devEui":"a1"},"fCnt":4,"object":{"firmware":"1.2"}}`, "-"},
	{"object.co2", `{"deviceInfo":{"devEui":"a1"},"margin":7,"batteryLevel":80}`, "-"},
	{"object.co2", `{"deviceInfo":{"devEui":"a1"},"level":"ERROR","code":"OTAA"}`, ""},
	{"object.co2", `{"deviceInfo":{"devEui":"a1"},"acknowledged":false}`, ""},
	{"objectJSON.co2", `{"applicationID":"1","devEUI":"oQ==","fPort":0,"objectJSON":""}`, "-"},
	{"objectJSON.co2", `{"applicationID":"1","devEUI":"oQ==","fCnt":4,"gatewayID":"oQ=="}`, ""},
	{"uplink_message.decoded_payload.co2", `{"end_device_ids":{},"uplink_message":{"f_cnt":4}}`, "-"},
	{"time=uplink_message.received_at uplink_message.decoded_payload.co2", `{"end_device_ids":{},"join_accept":{}}`, "-"},
	{"uplink_message.decoded_payload.co2", `{"end_device_ids":{},"downlink_queued":{}}`, ""},
	{"batch=object.log time=t v", `{"deviceInfo":{"devEui":"a1"},"fPort":0}`, "-"},
	{"params.t", `{"method":"NotifyEvent","params":{"events":[]}}`, "-"},
	{"occupancy", `{"linkquality":80,"battery":90}`, "-"},
	{"occupancy", `{"state":"offline"}`, ""},
	{"a b", `Offline`, ""},
	{"S.Temperature", `{"Time":"2026-03-02T10:15:04","UptimeSec":60}`, "-"},
	{"ZbReceived.lab.Temperature", `{"ZbReceived":{"lab":{"Humidity":40}}}`, "-"},
	{"ZbReceived.lab.Temperature", `{"ZbReceived":{"hall":{"Temperature":20}}}`, ""},

	// Batches from a device without a clock
	{"time=t v", `[{"t":60,"v":1},{"t":120,"v":2}]`, "v!; v=2"},
	{"time=t v", `[{"t":120,"v":2},{"t":60,"v":1},7]`, "v=2; v!; v!"},
	{"time=t v", `[{"t":5000,"v":1},{"t":5300,"v":2},{"t":10,"v":3}]`, "v!; v!; v=3"},
	{"time=t v w", `[{"t":null,"v":1},{"t":null,"w":2},{"t":null,"v":3}]`, "v!; w=2; v=3"},
	{"time=t v", `[{"t":60,"v":1},{"t":1772409720,"v":2}]`, "v!; 00:02:00 v=2"},

	// Units
	{"S.Pressure", `{"S":{"Pressure":29.5},"PressureUnit":"inHg"}`, "S.Pressure=29.5inHg"},
	{"a.value b.v c.v", `{"a":{"value":1.2,"unit":"kW"},"b":{"v":30,"u":"fc"},"c":{"v":5,"unit":"things"}}`, "a.value=1.2kW b.v=30fc c.v=5"},
	{"power load_kW co2", `{"power":2,"power_unit":"kW","load_kW":3,"co2":600,"unit":"W"}`, "power=2kW load_kW=3kW co2=600"},
	{"scale=1000 value", `{"value":1.2,"unit":"kW"}`, "value=1.2"},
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
		{"pm2.5", `{"pm25":6,"linkquality":80}`, "check from"},
		{"co2", `{"deviceInfo":{"devEui":"a1"},"fPort":5,"object":{"co2":600}}`, "check from"},
		{"co2", `{"battery":80}`, "check from"},
		{"S.CO2", `{"Time":"2026-03-02T10:15:04","S":{"CarbonDioxide":742}}`, "check from"},
		{"where:id=5 t", `{"id":5,"T":21}`, "check from"},
		{"where:id=5 v", `[{"id":5,"v":1},{"id":5,"v":2}]`, "set time"},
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

func TestAMessageLeavesNothingToTheNext(t *testing.T) {
	for _, before := range []string{`{"v":1}`, `{"v":1}{"v":3}`, `{"v":`, `{"v":1,}`, `7`, `[1] x`} {
		unmarshal(before)
		if root, ok := unmarshal(`{"v":2}`); !ok || path("v").at(root).text() != "2" {
			t.Errorf("after %s: %v, %t", before, root.value, ok)
		}
	}
}

func TestWords(t *testing.T) {
	for _, tc := range []struct {
		payload, word string
		number        float64
		isNumber      bool
	}{
		{`open`, "open", 0, false},
		{`"occupied"`, "occupied", 0, false},
		{`nan`, "nan", 0, false},
		{`ON`, "ON", 1, true},
		{`true`, "true", 1, true},
		{`+7`, "+7", 7, true},
		{`7`, "", 7, true},
		{`{"v":" open "}`, "open", 0, false},
		{`{"v":false}`, "false", 0, true},
		{`{"v":"2"}`, "2", 2, true},
		{`{"v":2}`, "", 2, true},
		{`{"v":[2]}`, "", 0, false},
	} {
		d, _ := sensor(t, "v")
		samples, err := d.Decode([]byte(tc.payload), false)
		if err != nil {
			t.Fatalf("%s: %v", tc.payload, err)
		}
		if v := samples[0].Values[0]; v.Word != tc.word || v.Number != tc.number || (v.Err == nil) != tc.isNumber {
			t.Errorf("%s gave %+v", tc.payload, v)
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
		"$.a[?(@.id==1)].b":  `as in "a[?(@.id==1)].b"`,
		"where:=5 v":         "where: is empty",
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
		"quoted": `{"t":1772442904120,"a":"{\"v\":1` + strings.Repeat(`,\"w\":[[1]]`, 20_000) + `}"}`,
		"batch":  "[" + strings.Repeat(`{"t":1772442904,"a.v":1},`, 10_000) + "0]",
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
