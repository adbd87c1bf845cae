package occupancy

import "time"

const (
	coverageCell  = 5 * time.Minute
	coverageCells = 320 // a little over the day for which slots are revised
)

// coverage remembers which recent slots had a valid estimate, with a bit for
// each cell of time. It lets a revision tell whether it has anything to lose.
type coverage struct {
	// latest is the time of the last transaction.
	latest instant
	// valid is a ring that ends at latest's cell.
	valid [coverageCells / 8]byte
}

// cellOf counts from long before 1970, so that no cell is negative.
func cellOf(i instant) uint64 { return uint64(int64(i)/coverageCell.Milliseconds() + 1<<62) }

func (c *coverage) bit(cell uint64) (in *byte, mask byte) {
	return &c.valid[cell%coverageCells/8], 1 << (cell % 8)
}

// add takes the next transaction.
func (c *coverage) add(now instant, valid bool) {
	from, to := cellOf(c.latest), cellOf(now)
	if to < from || to-from >= coverageCells {
		clear(c.valid[:])
		from = to
	}
	for cell := from + 1; cell <= to; cell++ {
		in, mask := c.bit(cell)
		*in &^= mask
	}
	if in, mask := c.bit(to); valid {
		*in |= mask
	}
	c.latest = now
}

// lacks reports whether an earlier slot is known to have had no valid estimate.
func (c *coverage) lacks(then instant) bool {
	in, mask := c.bit(cellOf(then))
	return cellOf(c.latest)-cellOf(then) < coverageCells && *in&mask == 0
}
