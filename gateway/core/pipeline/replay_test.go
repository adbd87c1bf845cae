package pipeline

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

func TestPunctualReplayNeedsNoHistory(t *testing.T) {
	revisions := 0
	for seed := range uint64(40) {
		replay := func(punctual bool) (lines []string, counters ordering.Counters) {
			dice, config := rand.New(rand.NewPCG(seed, 0)), testConfig("lab", "hall")
			config.Epoch, config.NoOutbox, config.Punctual = "e", true, punctual
			config.Rooms[0].Timeout = time.Duration(1+dice.IntN(600)) * time.Second
			config.Rooms[0].AddSource(record.Source{Quantity: "light", Hold: new(time.Duration(dice.IntN(3)) * interval)})
			config.OnRecord = func(rec *record.Transaction) {
				lines, revisions = append(lines, string(rec.AppendJSON(nil))), revisions+rec.Rev
			}
			st, err := store.Open(filepath.Join(t.TempDir(), "db"), store.Scratch, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer st.Close()
			p, err := Open(config, st)
			if err != nil {
				t.Fatal(err)
			}
			err = p.Replay(t.Context(), func(yield func(time.Time, Event) bool) {
				for at, n := time.Unix(1e9, 0), 0; n < 300; n++ {
					at = at.Add(time.Duration(dice.ExpFloat64()*dice.ExpFloat64()*100) * time.Second)
					room := config.Rooms[dice.IntN(2)]
					q := room.Quantities[dice.IntN(len(room.Quantities))]
					if !yield(at, Event{Room: room.ID, Quantity: q, Stamp: at, Number: float64(500 + dice.IntN(2))}) {
						return
					}
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			return lines, p.Snapshot().Counters()
		}
		want, wantCounters := replay(false)
		if got, counters := replay(true); !slices.Equal(got, want) || counters != wantCounters {
			t.Errorf("seed %d: %d records with %+v, want %d with %+v", seed, len(got), counters, len(want), wantCounters)
		}
	}
	if revisions == 0 {
		t.Error("no replay needed a past transaction")
	}
}
