//go:build system

package torture

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestSystemCheckerSeesEachBreach(t *testing.T) {
	accepted := map[reading]float64{{slot{"a", 0}, "x"}: 1, {slot{"a", 0}, "y"}: 2, {slot{"a", 60}, "x"}: 3}
	rec := func(epoch string, seq int, second int64, rev int, values string) string {
		return fmt.Sprintf(`{"gateway":"gw","epoch":%q,"seq":%d,"room":"a","time":%q,"rev":%d,"values":{%s}}`,
			epoch, seq, time.Unix(second, 0).Format(time.RFC3339), rev, values)
	}
	first, second, revised := rec("e", 1, 0, 0, `"x":1`), rec("e", 2, 60, 0, `"x":3`), rec("e", 3, 0, 1, `"x":1,"y":2`)
	for want, stream := range map[breach][]string{
		"":         {first, second, first, second, revised},
		lost:       {first, second, rec("e", 3, 0, 1, `"y":2`)},
		invented:   {first, rec("e", 2, 60, 0, `"x":4`), revised},
		reused:     {first, second, revised, rec("e", 3, 0, 2, `"x":1,"y":2`)},
		unreadable: {first, second, revised, first[:20]},
		skipped:    {first, second, rec("e", 4, 0, 1, `"x":1,"y":2`)},
		disordered: {second, first, revised},
		renumbered: {first, second, rec("f", 2, 0, 1, `"x":1,"y":2`)},
		tied:       {first, second, revised, rec("f", 4, 0, 1, `"x":1,"y":2`)},
	} {
		l := newLedger()
		for _, payload := range stream {
			l.enter(payload)
		}
		found := l.audit(accepted)
		if slices.ContainsFunc(allBreaches, func(b breach) bool { return (len(found[b]) > 0) != (b == want) }) {
			t.Errorf("want only %q, found %v", want, found)
		}
		if got := l.tally(); want == "" && got != (tally{records: 3, repeats: 2, rewind: 2}) {
			t.Errorf("the tally is %+v", got)
		}
	}
}
