package modbus

import (
	"cmp"
	"slices"
)

// block is the fields that one request reads, in order of address.
type block []field

func (b block) first() register { return b[0].register }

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
		if len(blocks) > 0 {
			last := &blocks[len(blocks)-1]
			first := last.first()
			if f.table == first.table && f.address <= first.address+last.count()+maxGap && f.end() <= first.address+maxRegisters {
				*last = append(*last, f)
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
