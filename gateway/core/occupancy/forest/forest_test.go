package forest

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"
)

// grow learns counts from two features, of sources 1 and 2. Odd trees see the
// first, even trees the second.
func grow(samples int, sample func(i int, random *rand.Rand) (a, b float32, count uint16)) *Forest {
	random := rand.New(rand.NewPCG(1, 2))
	s := Samples{Features: make([][]float32, 2), Sources: []Sources{1, 2}}
	for i := range samples {
		a, b, count := sample(i, random)
		s.Features[0], s.Features[1], s.Counts = append(s.Features[0], a), append(s.Features[1], b), append(s.Counts, count)
	}
	return Grow(s, Options{MinLeaf: 1, Grown: func() {}, Allowed: func(tree int, _ *rand.Rand) Sources { return Sources(2 - tree%2) }})
}

func twins(i int, _ *rand.Rand) (a, b float32, count uint16) {
	return float32(i % 30), float32(i % 30), uint16(i % 30)
}

func TestLearnsCountsWithinAClass(t *testing.T) {
	f := grow(300, twins)
	for want := range 30 {
		if got, share := favourite(f, []float32{float32(want), float32(want)}, 0); got != want || share < 0.5 {
			t.Errorf("estimated %d with a share of %.2f, want %d", got, share, want)
		}
	}
}

func TestDoubtfulSourceIsOutvoted(t *testing.T) {
	f := grow(300, twins)
	for doubtful, want := range map[Sources]int{1: 22, 2: 3} {
		if got, _ := favourite(f, []float32{3, 22}, doubtful); got != want {
			t.Errorf("doubting source %d: estimated %d, want %d", doubtful, got, want)
		}
	}
}

// favourite returns the count with the most votes, and its share.
func favourite(f *Forest, features []float32, doubtful Sources) (best int, share float32) {
	votes, all := map[int]float32{}, float32(0)
	f.Vote(features, doubtful, func(count int, share float32) {
		votes[count] += share
		all += share
		if votes[count] > votes[best] {
			best = count
		}
	})
	return best, votes[best] / all
}

func TestTreeStaysWithinItsLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := Samples{Features: make([][]float32, 4), Sources: make([]Sources, 4)}
	cuts := make([][]float32, len(s.Features))
	for range 5000 {
		s.Counts = append(s.Counts, uint16(random.IntN(30)))
		for i := range s.Features {
			s.Features[i] = append(s.Features[i], random.Float32())
		}
	}
	for i, column := range s.Features {
		cuts[i] = cutsOf(column)
	}
	f := &Forest{cuts, []tree{growTree(newTable(s, cuts), 0, 1, random)}}
	if n := len(f.trees[0].leaves); n > maxLeaves || n < maxLeaves/3 {
		t.Errorf("%d leaves, want close to %d", n, maxLeaves)
	}
	if decoded, err := Decode(f.Append(nil)); err != nil || !reflect.DeepEqual(decoded, f) {
		t.Errorf("decoding gave another forest, or the error %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	small := grow(6, twins)
	small.trees = small.trees[:2]
	f.Add(small.Append(nil))
	f.Add(append([]byte{1, 0, 1, 0, 0}, make([]byte, 4*maxLeaves+2)...)) // Splits without end.
	f.Fuzz(func(t *testing.T, data []byte) {
		forest, err := Decode(data)
		if err != nil {
			return
		}
		if _, share := favourite(forest, make([]float32, forest.Features()), 1); share <= 0 || share > 1 {
			t.Errorf("share %f", share)
		}
		if !bytes.Equal(forest.Append(nil), data) {
			t.Error("it encodes differently")
		}
	})
}
