package devclock

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"roomgate/drivers"
	"roomgate/drivers/mqtt"
	"roomgate/gateway/config"
)

const localLayout = "2006-01-02T15:04:05"

func zone(t *testing.T, name string) *time.Location {
	if offset, err := time.ParseDuration(name); err == nil {
		return time.FixedZone("", int(offset.Seconds()))
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// decoder reads a stamp as the mqtt driver does in the gateway's zone.
func decoder(t *testing.T, gateway string) func(stamp string) []drivers.Sample {
	cfg, err := config.Parse("test.toml", fmt.Appendf(nil, `gateway.timezone = %q
		ingest = [{broker = "tcp://127.0.0.1"}]
		room = [{id = "a", volume = 90}]
		sensor = [{id = "a", room = "a", driver = "mqtt", topic = "a", time = "Time", read.co2 = {}}]`, gateway), []drivers.Driver{mqtt.Driver})
	if err != nil {
		t.Fatal(err)
	}
	device := mqtt.Driver.Configure(cfg.Sensors[0].Setup).(drivers.Subscribed)
	return func(stamp string) []drivers.Sample {
		samples, err := device.Decode(fmt.Appendf(nil, `{"Time":%q,"co2":700}`, stamp), false)
		if err != nil {
			t.Fatal(err)
		}
		return samples
	}
}

func TestNoStampOfAYearIsMisdated(t *testing.T) {
	for _, tc := range []struct{ gateway, device, told string }{
		{"Europe/Berlin", "Europe/Berlin", ""},
		{"Australia/Lord_Howe", "Australia/Lord_Howe", ""},
		{"Europe/Berlin", "1h", "UTC+1,"},
		{"Europe/London", "1h", "UTC+1,"},
		{"America/New_York", "1h", "UTC+1,"},
		{"America/New_York", "-5h", "UTC-5,"},
		{"Australia/Sydney", "1h", "UTC+1,"},
		{"Asia/Kolkata", "1h", "UTC+1,"},
		{"Asia/Kolkata", "Asia/Kathmandu", "UTC+5:45,"},
		{"UTC", "-3h30m", "UTC-3:30,"},
		{"UTC", "Europe/Berlin", "UTC+1, UTC+2, UTC+1,"},
		{"UTC", "America/Los_Angeles", "UTC-8, UTC-7, UTC-8,"},
		{"UTC", "Pacific/Auckland", "UTC+13, UTC+12, UTC+13,"},
		{"Europe/London", "Europe/Berlin", "UTC+1, UTC+2, UTC+1,"},
		{"Europe/Berlin", "America/New_York", "UTC-5, UTC-4, UTC-5,"},
	} {
		synctest.Test(t, func(t *testing.T) {
			decode, device := decoder(t, tc.gateway), zone(t, tc.device)
			time.Sleep(time.Until(time.Date(2026, 1, 5, 0, 3, 7, 0, time.UTC)))
			var clock Clock
			var told []string
			for time.Now().Month() < time.December {
				measured := time.Now()
				samples := decode(measured.In(device).Format(localLayout))
				if news := clock.Correct(samples, measured.Add(time.Second), true); news != "" {
					told = append(told, strings.Fields(news)[4])
				}
				if !samples[0].Stamp.Equal(measured) {
					t.Fatalf("%+v: %v is dated %v", tc, measured.UTC(), samples[0].Stamp)
				}
				if day := measured.UTC().Weekday(); day == time.Saturday || day == time.Sunday {
					time.Sleep(25 * time.Minute)
				} else {
					time.Sleep(11 * time.Hour)
				}
			}
			if got := strings.Join(told, " "); got != tc.told {
				t.Errorf("%+v: the journal names %q", tc, got)
			}
		})
	}
}

func TestCorrect(t *testing.T) {
	// "5m:-1h" arrives after 5 minutes, stamped an hour before that; commas make
	// a batch, and "w" a message that has waited. Each yields what is taken off.
	for _, tc := range []struct {
		name           string
		local          bool
		messages, want string
	}{
		{"behind from the first", true, "0s:-1h 5m:-1h2s 10m:-1h", "-1h -1h -1h"},
		{"ahead, with a poor clock", true, "0s:61m 5m:61m", "1h 1h"},
		{"behind, with a poor clock", true, "0s:-61m 5m:-61m 10m:-61m", "0 0 -1h"},
		{"half an hour behind", true, "0s:-30m 5m:-30m 10m:-30m", "0 0 -30m"},
		{"merely fast or slow", true, "0s:7m 5m:7m 10m:-20m 15m:-20m 20m:-20m", "0 0 0 0 0"},
		{"a day ahead is no zone", true, "0s:24h 5m:24h 10m:24h", "0 0 0"},
		{"late by an hour", true, "0s:0s 5m:-1h 10m:0s 15m:-1h 20m:-1h 25m:0s", "0 0 0 0 0 0"},
		{"late, in a wrong zone", true, "0s:-1h 5m:-1h 10m:-2h 15m:-77m 20m:-1h", "-1h -1h -1h -1h -1h"},
		{"a backlog", true, "0s:0s 2h:-1h 2h1s:-45m 2h2s:-30m 2h3s:-15m 2h4s:0s", "0 0 0 0 0 0"},
		{"a slow, dense backlog", true, "0s:0s 2h:-1h 2h6s:-59m50s 2h12s:-59m40s 2h18s:-59m30s", "0 0 0 0 0"},
		{"a backlog at first costs one", true, "0s:-3h 1s:-2h 2s:-1h 3s:0s", "-3h 0 0 0"},
		{"a batch", true, "0s:-2h,-1h 1h:-5m,0s", "0,0 0,0"},
		{"a batch from a wrong zone", true, "0s:1h,2h 2h:1h,2h", "2h,2h 2h,2h"},
		{"waiting teaches nothing", true, "w0s:-1h w5m:-1h w10m:-1h w15m:1h", "0 0 0 0"},
		{"what waited is corrected", true, "0s:1h w3h:-1h w3h:0s 4h:1h", "1h 1h 1h 1h"},
		{"the zone is put right", true, "0s:1h 5m:1h 10m:0s 15m:0s", "1h 1h 0 0"},
		{"the zone is put wrong", true, "0s:0s 5m:0s 10m:-2h 15m:-2h 20m:-2h", "0 0 0 0 -2h"},
		{"a stamp that is repeated", true, "0s:1h 1h:0s 2h:-1h", "1h 1h 1h"},
		{"a quarter-hourly meter", true, "0s:-15m 15m:-15m 30m:-15m 45m:-15m", "0 0 0 0"},

		{"last_seen", false, "0s:-1h 1h:-2h 2h:-3h 3h:-4h", "0 0 0 0"},
		{"one stamp from the future", false, "0s:1h 5m:0s", "0 0"},
		{"local time as UTC", false, "0s:2h 5m:2h 10m:2h 15m:2h", "0 0 2h 2h"},
		{"local time as UTC, in the west", false, "0s:-5h 5m:-5h 10m:-5h 15m:-4h", "0 0 -5h -4h"},
		{"steadily late", false, "0s:-30m 5m:-30m 10m:-30m 15m:-30m", "0 0 0 0"},
		{"right, then steadily late", false, "0s:0s 5m:0s 70m:-1h 75m:-1h 80m:-1h 85m:-1h", "0 0 0 0 0 0"},
		{"an hourly meter", false, "0s:-1h 1h:-1h 2h:-1h 3h:-1h", "0 0 0 0"},
	} {
		var clock Clock
		var got []string
		for message := range strings.FieldsSeq(tc.messages) {
			message, waited := strings.CutPrefix(message, "w")
			after, leads, _ := strings.Cut(message, ":")
			arrival := time.Date(2026, 6, 2, 9, 0, 0, 0, time.UTC).Add(duration(t, after))
			var samples []drivers.Sample
			for lead := range strings.SplitSeq(leads, ",") {
				samples = append(samples, drivers.Sample{Stamp: arrival.Add(duration(t, lead)), Local: tc.local})
			}
			clock.Correct(samples, arrival, !waited)
			taken := strings.Split(leads, ",")
			for i, sample := range samples {
				off := arrival.Add(duration(t, taken[i])).Sub(sample.Stamp)
				taken[i] = strings.NewReplacer("h0m0s", "h", "m0s", "m", "0s", "0").Replace(off.String())
			}
			got = append(got, strings.Join(taken, ","))
		}
		if got := strings.Join(got, " "); got != tc.want {
			t.Errorf("%s: took off %s, want %s", tc.name, got, tc.want)
		}
	}
}

func duration(t *testing.T, text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestBacklogAcrossARestartAndTheEndOfDaylightTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		decode, device := decoder(t, "Europe/Berlin"), zone(t, "1h")
		stopped := time.Date(2026, 10, 24, 22, 0, 0, 0, time.UTC)
		time.Sleep(time.Until(stopped))
		var before, after Clock
		news := before.Correct(decode(stopped.In(device).Format(localLayout)), stopped, true)
		if !strings.Contains(news, "at UTC+1, not at the gateway's UTC+2") || !strings.Contains(news, "SetOption52 1") {
			t.Errorf("the news is %q", news)
		}
		saved, err := json.Marshal(before)
		if err != nil || json.Unmarshal(saved, &after) != nil {
			t.Fatalf("%s, %v", saved, err)
		}
		time.Sleep(8 * time.Hour)
		for measured := stopped; measured.Before(time.Now()); measured = measured.Add(20 * time.Minute) {
			samples := append(decode(measured.In(device).Format(localLayout)), drivers.Sample{})
			if news := after.Correct(samples, time.Now(), false); news != "" || !samples[0].Stamp.Equal(measured) || !samples[1].Stamp.IsZero() {
				t.Errorf("%v gave %v, %q", measured, samples, news)
			}
		}
	})
}
