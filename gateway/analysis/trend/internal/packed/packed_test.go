package packed

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAllIsWhatWasAddedInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var list List
	series := 0
	var want []Reading
	for i := range 4*runLength + 100 {
		series = 1 + i/10_000
		r := Reading{Series: random.IntN(series), Arrival: int64(i/50) * 1e9, Value: float64(random.IntN(2000)-1000) / 100}
		r.Time = r.Arrival
		if i > runLength && i%3 == 0 {
			r.Arrival, r.Time, r.Value = random.Int64N(7e18)-1e14, random.Int64N(7e18), random.NormFloat64()*1e12
		}
		list.Add(r)
		want = append(want, r)
	}
	list.Close()
	for i := range want {
		want[i].Series = series - 1 - want[i].Series
	}
	var ranks []int
	for number := range series {
		ranks = append(ranks, series-1-number)
	}
	slices.SortFunc(want, func(a, b Reading) int {
		return cmp.Or(compareTimes(a, b), a.Series-b.Series, cmp.Compare(a.Value, b.Value))
	})
	if got := slices.Collect(list.All(ranks)); list.Len() != len(want) || !slices.Equal(got, want) {
		t.Errorf("%d readings came back changed or out of order, of %d", len(got), len(want))
	}
}
