package occupancy

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"roomgate/gateway/record"
)

const (
	outdoorCO2 = 420.0   // ppm
	exhaled    = 18000.0 // ppm·m³/h from one person, which is 0.005 L/s
	smoothing  = 15 * time.Minute
)

// NewMassBalance returns the estimator that needs no training.
func NewMassBalance(room Room) Estimator { return &massBalance{room: room} }

type massBalance struct {
	room       Room
	at         int64
	fast, slow float64
}

func (m *massBalance) Next(slot time.Time, values record.Values) (Estimate, bool) {
	co2, ok := values.Get(record.CO2)
	if !ok {
		return Estimate{}, false
	}
	if m.fast == 0 {
		m.at, m.fast, m.slow = slot.UnixMilli(), co2, co2
	}
	step := math.Abs(float64(slot.UnixMilli()-m.at)) / float64(smoothing.Milliseconds())
	m.at = slot.UnixMilli()
	m.fast += (co2 - m.fast) * (1 - math.Exp(-3*step))
	m.slow += (m.fast - m.slow) * (1 - math.Exp(-step))
	flow, _ := values.Get(record.AirFlow)
	volume := float64(m.room.Volume)
	people := (volume*(m.fast-m.slow)/smoothing.Hours() + max(flow, volume)*(m.slow-outdoorCO2)) / exhaled
	return Estimate{Occupancy: record.NewOccupancy(max(int(people), 0), 0.5, record.MassBalance)}, true
}

func (m *massBalance) Revise(slot time.Time, values record.Values) (Estimate, bool) {
	scratch := *m
	return scratch.Next(slot, values)
}

func (m *massBalance) AppendState(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(b, uint64(m.at))
	b = binary.BigEndian.AppendUint64(b, math.Float64bits(m.fast))
	return binary.BigEndian.AppendUint64(b, math.Float64bits(m.slow))
}

func (m *massBalance) Restore(state []byte) error {
	*m = massBalance{room: m.room}
	if len(state) != 24 {
		return errors.New("the estimator's state is damaged")
	}
	m.at = int64(binary.BigEndian.Uint64(state))
	m.fast = math.Float64frombits(binary.BigEndian.Uint64(state[8:]))
	m.slow = math.Float64frombits(binary.BigEndian.Uint64(state[16:]))
	return nil
}
