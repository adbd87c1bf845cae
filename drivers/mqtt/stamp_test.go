package mqtt

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"
)

func TestLocalStampsRunOnThroughTheRepeatedHour(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 10, 24, 23, 0, 0, 0, time.UTC)))
		for range 4 * 12 {
			measured := time.Now()
			time.Sleep(5 * time.Minute)
			text := measured.In(zone).Format("2006-01-02T15:04:05")
			if stamp, ok := parseDate(text, zone); !ok || !stamp.Equal(measured) {
				t.Errorf("%s is %v, %v; want %v", text, stamp, ok, measured.UTC())
			}
		}
	})
}

func TestStampsOfAClockThatWasNeverSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 3, 2, 9, 15, 4, 0, time.UTC)))
		for want, stamps := range map[string][]string{
			"v=1": {
				`1.33`, `null`, `0`, `-1`, `""`, `31536000`, `15552000000`, `946684800`, `4294967295`,
				`"1970-01-01T00:00:12"`, `"1970-08-19T04:00:00"`, `"1969-12-31T19:00:12-05:00"`, `"2000-04-01T00:00:00Z"`,
				`"2016-01-01 00:00:09"`, `"2036-02-07T06:28:16Z"`, `"0001-01-01T00:00:00Z"`, `"0000-00-00 00:00:00"`,
			},
			"09:15:04 v=1": {`"2001-09-09T09:15:04Z"`, `"2019-03-02T09:15:04Z"`, `"2021-01-02T09:15:04Z"`, `"2037-03-02T09:15:04Z"`},
		} {
			for _, stamp := range stamps {
				d, _ := sensor(t, "time=t v")
				if samples, err := d.Decode(fmt.Appendf(nil, `{"t":%s,"v":1}`, stamp), false); err != nil || show(samples) != want {
					t.Errorf("%s gave %q, %v; want %q", stamp, show(samples), err, want)
				}
			}
		}
	})
}

func TestUptimeInMillisecondsIsNeverTakenForADate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)))
		d, _ := sensor(t, "time=t v")
		stampOf := func(number int64) time.Time {
			samples, err := d.Decode(fmt.Appendf(nil, `{"t":%d,"v":1}`, number), false)
			if err != nil {
				t.Fatal(err)
			}
			return samples[0].Stamp
		}
		for started := time.Now(); time.Since(started) < 100*24*time.Hour; time.Sleep(20 * time.Minute) {
			if stamp := stampOf(time.Since(started).Milliseconds()); !stamp.IsZero() {
				t.Fatalf("%v of uptime is %v", time.Since(started), stamp)
			}
		}
		// The clock is set. These two are as far apart as milliseconds would be.
		for _, age := range []time.Duration{20_000 * time.Second, 0} {
			if want := time.Now().Add(-age); !stampOf(want.Unix()).Equal(want) {
				t.Errorf("%v was not kept", want)
			}
			time.Sleep(20 * time.Second)
		}
	})
}

func TestOnlyAStampWithoutAnOffsetIsLocal(t *testing.T) {
	for stamp, want := range map[string]bool{`"2026-03-02T10:15:04"`: true, `"2026-03-02T10:15:04+01:00"`: false, `1772442904`: false} {
		d, _ := sensor(t, "time=t v")
		if samples, err := d.Decode(fmt.Appendf(nil, `{"t":%s,"v":1}`, stamp), false); err != nil || samples[0].Local != want {
			t.Errorf("%s gave %+v, %v", stamp, samples, err)
		}
	}
}
