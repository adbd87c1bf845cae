package occupancy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"roomgate/gateway/model/record"
)

const stateVersion = 1

// A state is a savedHead, and a savedTrace for each quantity seen, little-endian.
// The store adds the checksum.
type savedHead struct {
	Version     uint8
	Calibration [9 + baselinePeriods]float64
	Latest      instant
	Coverage    [coverageCells / 8]byte
}

type savedTrace struct {
	NameHash  uint32
	First, At instant
	Last      float64
	Means     [meansKept]float64
}

var errDamagedState = errors.New("the estimator's saved state is damaged")

// calibration lists the numbers to save, in their order.
func (h *history) calibration() [9 + baselinePeriods]*float64 {
	b, v := &h.baseline, &h.ventilation
	return [...]*float64{
		&b.outdoor, &b.usual, &b.hours, &b.periodAge, &b.lows[0], &b.lows[1], &b.lows[2], &b.lows[3], &b.lows[4],
		&v.total.perHour, &v.total.evidence, &v.leak.perHour, &v.leak.evidence, &v.jitter,
	}
}

// AppendState appends what Next has learned, for the store.
func (e *Estimator) AppendState(b []byte) []byte {
	head := savedHead{Version: stateVersion, Latest: e.coverage.latest, Coverage: e.coverage.valid}
	for i, number := range e.calibration() {
		head.Calibration[i] = *number
	}
	b, _ = binary.Append(b, binary.LittleEndian, head) // It fails only for a type without a fixed size.
	for _, t := range e.traces {
		if t.seen {
			b, _ = binary.Append(b, binary.LittleEndian, savedTrace{nameHash(t.quantity), t.first, t.at, t.last, t.means})
		}
	}
	return b
}

// Restore takes the state of any estimator of this room, without the quantities
// that the room no longer has. After an error the estimator starts afresh.
func (e *Estimator) Restore(state []byte) error {
	e.forget()
	if len(state) > 0 && state[0] != stateVersion {
		return fmt.Errorf("the estimator's saved state has version %d, and this roomgate reads version %d", state[0], stateVersion)
	}
	var head savedHead
	n, headErr := binary.Decode(state, binary.LittleEndian, &head)
	traces := make([]savedTrace, min((len(state)-n)/binary.Size(savedTrace{}), maxTraces))
	rest, tracesErr := binary.Decode(state[n:], binary.LittleEndian, traces)
	valid := headErr == nil && tracesErr == nil && n+rest == len(state) && !slices.ContainsFunc(head.Calibration[:], outOfRange)

	for i, number := range e.calibration() {
		*number = head.Calibration[i]
	}
	e.coverage = coverage{head.Latest, head.Coverage}
	for _, saved := range traces {
		valid = valid && saved.First <= saved.At && !outOfRange(saved.Last) && !slices.ContainsFunc(saved.Means[:], outOfRange)
		for i, t := range e.traces {
			if nameHash(t.quantity) == saved.NameHash {
				e.traces[i] = trace{t.quantity, true, saved.First, saved.At, saved.Last, saved.Means, false}
			}
		}
	}
	if !valid || !e.baseline.valid() || !e.ventilation.valid() {
		e.forget()
		return errDamagedState
	}
	return nil
}

func outOfRange(number float64) bool { return math.IsNaN(number) || math.Abs(number) > 4*maxMagnitude }

func nameHash(q record.Quantity) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(q))
	return hash.Sum32()
}
