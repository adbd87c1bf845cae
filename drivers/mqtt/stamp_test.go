package mqtt

import (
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
