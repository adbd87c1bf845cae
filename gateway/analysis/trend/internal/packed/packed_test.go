package packed

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAllIsWhatWasAddedInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Each new series sorts before all that are there, so ranks keep changing.
	series := 0
	list := List{Ranks: func() (ranks []int) {
		for number := range series {
			ranks = append(ranks, series-1-number)
		}
		return ranks
	}}
	var want []Reading
	for i := range 4*runLength + 100 {
		series = 1 + i/10_000
		r := Reading{Series: random.IntN(series), Arrival: int64(i/50) * 1e9, Value: float64(random.IntN(2000)-1000) / 100}
		if r.Time = r.Arrival; i > runLength && i%3 == 0 {
			r.Arrival, r.Time, r.Value = random.Int64N(7e18)-1e14, random.Int64N(7e18), random.NormFloat64()*1e12
		}
		list.Add(r)
		want = append(want, r)
	}
	list.Close()
	for i := range want {
		want[i].Series = series - 1 - want[i].Series
	}
	slices.SortFunc(want, compare)
	if got := slices.Collect(list.All()); list.Len() != len(want) || !slices.Equal(got, want) {
		t.Errorf("%d readings came back changed or out of order, of %d", len(got), len(want))
	}
}
