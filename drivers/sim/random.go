package sim

import (
	"hash/fnv"
	"math/rand/v2"
	"time"

	"roomgate/drivers"
)

type seed uint64

// at returns the random numbers of one channel in one slot.
func (s seed) at(slot time.Time, name drivers.ChannelName) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(scramble(uint64(s))^hash.Sum64(), scramble(uint64(slot.UnixMilli()))))
}

// scramble keeps neighbouring seeds and slots from starting alike.
func scramble(n uint64) uint64 { return rand.NewPCG(n, n).Uint64() }
