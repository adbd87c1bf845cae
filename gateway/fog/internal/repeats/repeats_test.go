package repeats

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"roomgate/gateway/record"
)

func TestAgreesWithASet(t *testing.T) {
	type key struct {
		stream
		seq uint64
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var f Filter
		seen := map[key]bool{}
		for range 2000 {
			k := key{stream{record.ID(fmt.Sprint(random.IntN(2))), record.Epoch(fmt.Sprint(random.IntN(2)))}, random.Uint64N(2 * maxSpans)}
			if f.First(k.gateway, k.epoch, k.seq) == seen[k] {
				t.Fatalf("seed %d: wrong about %v, seen before: %t", seed, k, seen[k])
			}
			seen[k] = true
		}
	}
}

func TestStaysBoundedAndKeepsTheActive(t *testing.T) {
	var f Filter
	for i := range uint64(5 * maxStreams) {
		if !f.First("flood", record.Epoch(fmt.Sprint(i)), 1) || !f.First("gaps", "e", 2*i) || !f.First("steady", "e", i) || f.First("steady", "e", 0) {
			t.Fatalf("wrong in round %d", i)
		}
	}
	if streams, spans := len(f.recent)+len(f.older), len(f.recent[stream{"gaps", "e"}]); streams > 2*maxStreams || spans != maxSpans {
		t.Errorf("%d streams, and %d spans in one", streams, spans)
	}
}
