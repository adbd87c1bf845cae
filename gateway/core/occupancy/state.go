package occupancy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"roomgate/gateway/model/record"
)

// A state is its version, the calibration, the coverage, and a record for each
// quantity seen: a hash of its name, two times, the last value and the means.
// The store adds the checksum.
const (
	stateVersion   = 1
	coverageSize   = 8 + coverageCells/8
	traceStateSize = 4 + 8*(3+meansKept)
)

var errDamagedState = errors.New("the estimator's saved state is damaged")

// calibration lists the numbers to save, in their order.
func (h *history) calibration() [9 + baselinePeriods]*float64 {
	b, v := &h.baseline, &h.ventilation
	return [...]*float64{
		&b.outdoor, &b.usual, &b.hours, &b.periodAge, &b.lows[0], &b.lows[1], &b.lows[2], &b.lows[3], &b.lows[4],
		&v.total.perHour, &v.total.evidence, &v.leak.perHour, &v.leak.evidence, &v.jitter,
	}
}

func (h *history) AppendState(b []byte) []byte {
	b = append(b, stateVersion)
	for _, number := range h.calibration() {
		b = appendFloat(b, *number)
	}
	b = binary.LittleEndian.AppendUint64(b, uint64(h.coverage.latest))
	b = append(b, h.coverage.valid[:]...)
	for i := range h.traces {
		t := &h.traces[i]
		if !t.seen {
			continue
		}
		b = binary.LittleEndian.AppendUint32(b, nameHash(t.quantity))
		b = binary.LittleEndian.AppendUint64(b, uint64(t.first))
		b = binary.LittleEndian.AppendUint64(b, uint64(t.at))
		b = appendFloat(b, t.last)
		for _, mean := range t.means {
			b = appendFloat(b, mean)
		}
	}
	return b
}

func (h *history) Restore(state []byte) error {
	h.forget()
	err := h.readState(state)
	if err != nil {
		h.forget()
	}
	return err
}

func (h *history) readState(state []byte) error {
	if len(state) > 0 && state[0] != stateVersion {
		return fmt.Errorf("the estimator's saved state has version %d, and this roomgate reads version %d", state[0], stateVersion)
	}
	calibration := h.calibration()
	traceBytes := len(state) - 1 - 8*len(calibration) - coverageSize
	if traceBytes < 0 || traceBytes%traceStateSize != 0 || traceBytes > maxTraces*traceStateSize {
		return errDamagedState
	}
	r := stateReader{rest: state[1:]}
	for _, number := range calibration {
		*number = r.float()
	}
	h.coverage.latest = r.instant()
	copy(h.coverage.valid[:], r.take(len(h.coverage.valid)))
	for len(r.rest) > 0 {
		h.readTrace(&r)
	}
	if r.damaged || !h.baseline.valid() || !h.ventilation.valid() {
		return errDamagedState
	}
	return nil
}

// readTrace drops the trace of a quantity that the room no longer has.
func (h *history) readTrace(r *stateReader) {
	name := binary.LittleEndian.Uint32(r.take(4))
	saved := trace{seen: true, first: r.instant(), at: r.instant(), last: r.float()}
	for i := range saved.means {
		saved.means[i] = r.float()
	}
	r.damaged = r.damaged || saved.first > saved.at
	for i, t := range h.traces {
		if nameHash(t.quantity) == name {
			saved.quantity = t.quantity
			h.traces[i] = saved
		}
	}
}

// stateReader reads from bytes whose length has been checked.
type stateReader struct {
	rest    []byte
	damaged bool
}

func (r *stateReader) take(n int) []byte {
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *stateReader) instant() instant { return instant(binary.LittleEndian.Uint64(r.take(8))) }

func (r *stateReader) float() float64 {
	number := math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
	if math.IsNaN(number) || math.Abs(number) > 4*maxMagnitude {
		r.damaged = true
	}
	return number
}

func appendFloat(b []byte, number float64) []byte {
	return binary.LittleEndian.AppendUint64(b, math.Float64bits(number))
}

// nameHash is 32-bit FNV-1a, which hash/fnv would allocate for.
func nameHash(q record.Quantity) uint32 {
	hash := uint32(2166136261)
	for i := range len(q) {
		hash = (hash ^ uint32(q[i])) * 16777619
	}
	return hash
}
