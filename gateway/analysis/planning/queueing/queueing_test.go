package queueing

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The figures are those published for the Namatad system's four topologies.
func TestPublishedResponses(t *testing.T) {
	for system, want := range map[System]float64{
		{201, 3.8555e-3, 1}: 0.010493834, {259, 4.3295e-3, 2}: 0.007092142,
		{262, 3.9459e-3, 6}: 0.004356616, {258, 3.9756e-3, 24}: 0.004064347,
	} {
		if got := float64(system.SeparateWait() + system.Service); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v: %.9f, want %.9f", system, got, want)
		}
	}
}

// simulate returns the mean wait when pick chooses each message's server.
func simulate(s System, service func(*rand.Rand) float64, pick func(*rand.Rand, []float64) int) Seconds {
	const messages = 1_500_000
	random, free := rand.New(rand.NewPCG(1, 1)), make([]float64, s.Servers)
	var now, waited float64
	for range messages {
		now += random.ExpFloat64() / s.Rate
		server := pick(random, free)
		start := max(now, free[server])
		waited += start - now
		free[server] = start + service(random)*float64(s.Service)
	}
	return Seconds(waited / messages)
}

func TestFormulasAgreeWithSimulation(t *testing.T) {
	fixed := func(*rand.Rand) float64 { return 1 }
	anyServer := func(r *rand.Rand, free []float64) int { return r.IntN(len(free)) }
	firstFree := func(_ *rand.Rand, free []float64) int { return slices.Index(free, slices.Min(free)) }
	for _, s := range []System{{201, 3.8555e-3, 1}, {259, 4.3295e-3, 2}, {1000, 4e-3, 6}} {
		for name, pair := range map[string][2]Seconds{
			"M/D/1": {s.SeparateWait(), simulate(s, fixed, anyServer)},
			"M/D/c": {s.SharedWait(), simulate(s, fixed, firstFree)},
			"M/M/c": {s.VariedWait(), simulate(s, (*rand.Rand).ExpFloat64, firstFree)},
		} {
			if math.Abs(float64(pair[0]/pair[1])-1) > 0.03 {
				t.Errorf("%s of %+v is %v, but simulates as %v", name, s, pair[0], pair[1])
			}
		}
	}
}

func TestSharedWaitIsSmoothUpToOverload(t *testing.T) {
	series, formula := System{3.910, 1, 4}, System{3.911, 1, 4}
	if ratio := formula.SharedWait() / series.SharedWait(); ratio < 1.005 || ratio > 1.02 {
		t.Errorf("the wait jumps from %v to %v", series.SharedWait(), formula.SharedWait())
	}
	if s := (System{4, 1, 4}); !s.Overloaded() || min(s.SeparateWait(), s.SharedWait(), s.VariedWait()) != endless {
		t.Errorf("%+v is not overloaded", s)
	}
}

func TestPredictJoin(t *testing.T) {
	// One slot in ten lacks a reading, and so waits out a timeout of two and a
	// half intervals. That holds the next two up by 1.5 and 0.5 intervals.
	observed := append(make([]Arrivals, 9), Arrivals{0, endless})
	got := PredictJoin(observed, 1, 2.5)
	if want := (JoinWait{0.25, 0.9 * (0.5*0.19 + 1*0.1)}); math.Abs(float64(got.Spread-want.Spread))+math.Abs(float64(got.Behind-want.Behind)) > 1e-3 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
