package test

import (
	"fmt"
	"strings"
	"time"
)

// recordJSON returns a record of gateway gw for some minutes ago.
func recordJSON(epoch string, seq int, place string, minutesAgo, rev int, rest string) (topic, payload string) {
	at := strings.Split(place, "/")
	return "roomgate/gw/tx/" + place, fmt.Sprintf(`{"v":1,"gateway":"gw","epoch":%q,"seq":%d,"time":%q,"building":%q,"floor":%q,"room":%q,"rev":%d,%s}`,
		epoch, seq, testsBegan.Add(-time.Duration(minutesAgo)*time.Minute).Format(time.RFC3339), at[0], at[1], at[2], rev, rest)
}

var testsBegan = time.Now().UTC()

func occupiedBy(n int) string {
	return fmt.Sprintf(`"values":{},"occupancy":{"count":%d,"occupied":%t}`, n, n > 0)
}
