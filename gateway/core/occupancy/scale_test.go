package occupancy

import (
	"math"
	"strings"
	"testing"

	"roomgate/gateway/model/record"
)

// Young children exhale about 0.6 of what an adult at a desk does, and people who move 1.6.
func TestHeadCountsTellTheBreath(t *testing.T) {
	for _, base := range []simulation{class, hall} {
		for _, breath := range []float64{0.6, 1.6} {
			sim := base.with(func(s *simulation) { s.breath, s.days = breath, 3 })
			rows, room := sim.rows(), sim.room()
			model, err := Train(rows[:2*288], Training{Room: room})
			check(t, err)
			model, err = Decode(model.Encode())
			check(t, err)

			// A door counter works for two days.
			e, counted := NewMassBalance(room), make([]record.Estimate, len(rows))
			var in, out float64
			for i, row := range without(rows, record.People) {
				if more := float64(sim.people(float64(i)/12)) - (in - out); i < 2*288 {
					in, out = in+max(more, 0), out+max(-more, 0)
					row.Values = append(row.Values, record.Value{Quantity: record.PeopleIn, Number: in}, record.Value{Quantity: record.PeopleOut, Number: out})
				}
				counted[i], _ = e.Next(row)
			}

			alone := onceSettled(sim, follow(NewMassBalance(room), rows), 2)
			trained, afterCounter := onceSettled(sim, follow(model.NewEstimator(room), rows), 2), onceSettled(sim, counted, 2)
			t.Logf("%v m3, breath %v: %.2f of the people by CO2 alone, %.2f trained, %.2f after a counter", sim.volume, breath, alone, trained, afterCounter)
			if math.Abs(alone/breath-1) > 0.1 || math.Abs(trained-1) > 0.2 || math.Abs(afterCounter-1) > 0.2 {
				t.Error("want the breath, and then 0.8 to 1.2")
			}
		}
	}
}

func TestHeadCountsOverruleAWrongVolume(t *testing.T) {
	sim := class.with(func(s *simulation) { s.days = 4 })
	rows := sim.rows()
	for _, wrong := range []record.Volume{1.0 / 8, 1.0 / 3, 1, 3.5, 8} {
		room := sim.room()
		room.Volume *= wrong
		model, err := Train(rows[:3*288], Training{Room: room})
		check(t, err)
		got := scoreFrom(3, rows, follow(model.NewEstimator(room), rows)).CountError
		warns := strings.Contains(strings.Join(model.Info().Report.Warnings, ""), "check the room's volume")
		t.Logf("%.2f times the volume: a scale of %g, and off by %.2f people", wrong, model.Info().Scale, got)
		if got > 0.6 || wrong == 1 && warns || max(wrong, 1/wrong) > 4 && !warns {
			t.Errorf("want 0.6 at most, and a warning where the volume is far off, in %q", model.Info().Report.Warnings)
		}
	}
}

func TestCountsThatScatterTellNoBreath(t *testing.T) {
	var s scale
	for i := range 100 {
		s.add([]float64{6, 8, 19}[i%3], &belief{8: 1}, 1)
	}
	if got := s.factor(); got > 1.1 {
		t.Errorf("a scale of %.2f", got)
	}
}
