package occupancy

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

// The files in testdata/format1 stand for those on gateways in the field, so
// they are never made anew: a new format gets a folder of its own. They come
// from the simulated classroom. The model learned from its first two days, the
// state is from 10:00 on the third, and the steps go on from there.

// recordedStep is a call to an estimator, and what it has to answer.
type recordedStep struct {
	Time   time.Time
	Revise bool
	Values record.Values
	// Forest and MassBalance are nil for no estimate.
	Forest, MassBalance *record.Estimate
}

func (s recordedStep) run(e *Estimator) *record.Estimate {
	call := e.Next
	if s.Revise {
		call = e.Revise
	}
	if estimate, ok := call(s.Time, s.Values); ok {
		return &estimate
	}
	return nil
}

func readFormat1(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "format1", name))
	check(t, err)
	return data
}

func TestFormat1GivesTheSameEstimates(t *testing.T) {
	room := record.Room{Volume: 240, Interval: fiveMinutes, Quantities: []record.Quantity{record.AirFlow, record.CO2, record.Temperature}}
	m, err := Decode(readFormat1(t, "classroom.model"))
	check(t, err)
	check(t, m.Fits(room))
	if info := m.Info(); info.Trained.Rows != 576 || info.Report.Scored.Rows != 288 {
		t.Errorf("trained on %s, and scored on %s", info.Trained, info.Report.Scored)
	}

	forest, massBalance := m.NewEstimator(room), NewMassBalance(room)
	check(t, forest.Restore(readFormat1(t, "classroom.state")))
	check(t, massBalance.Restore(readFormat1(t, "classroom.state")))
	if !bytes.Equal(m.Encode(), readFormat1(t, "classroom.model")) || !bytes.Equal(forest.AppendState(nil), readFormat1(t, "classroom.state")) {
		t.Error("the model or the state is written otherwise than it was read")
	}
	var steps []recordedStep
	check(t, json.Unmarshal(readFormat1(t, "steps.json"), &steps))
	if len(steps) == 0 {
		t.Fatal("no steps")
	}
	for _, s := range steps {
		if got := s.run(forest); !reflect.DeepEqual(got, s.Forest) {
			t.Errorf("%s: forest %+v, want %+v", s.Time, got, s.Forest)
		}
		if got := s.run(massBalance); !reflect.DeepEqual(got, s.MassBalance) {
			t.Errorf("%s: mass balance %+v, want %+v", s.Time, got, s.MassBalance)
		}
	}
}
