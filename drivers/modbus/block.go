package modbus

import (
	"cmp"
	"slices"
)

// block is the fields that one request reads, in order of address.
type block []field

// count is the number of registers that the block spans.
func (b block) count() int {
	last := slices.MaxFunc(b, func(x, y field) int { return cmp.Compare(x.end(), y.end()) })
	return last.end() - b[0].address
}

// plan groups fields into requests of at most maxRegisters, each of which
// crosses no gap of more than maxGap registers.
func plan(fields []field, maxGap, maxRegisters int) []block {
	fields = slices.SortedFunc(slices.Values(fields), func(x, y field) int {
		return cmp.Or(cmp.Compare(x.table, y.table), cmp.Compare(x.address, y.address))
	})
	var blocks []block
	for _, f := range fields {
		if last := len(blocks) - 1; last >= 0 {
			b := blocks[last]
			if f.table == b[0].table && f.address <= b[0].address+b.count()+maxGap && f.end() <= b[0].address+maxRegisters {
				blocks[last] = append(b, f)
				continue
			}
		}
		blocks = append(blocks, block{f})
	}
	return blocks
}

// halves returns the block itself if it has only one field.
func (b block) halves() []block {
	if len(b) == 1 {
		return []block{b}
	}
	return []block{b[:len(b)/2], b[len(b)/2:]}
}
