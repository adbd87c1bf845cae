package ordering

import (
	"cmp"
	"slices"
	"time"
)

type deadline struct {
	slot Stamp
	at   time.Duration
}

// deadlines says when a room's slots must go. A deadline takes all earlier
// slots with it, so only those matter that no later slot undercuts: the list
// rises in both slot and time, and nearly every change is at one of its ends.
type deadlines []deadline

func (ds *deadlines) add(d deadline) {
	list := *ds
	end, exists := slices.BinarySearchFunc(list, d.slot, func(e deadline, slot Stamp) int {
		return cmp.Compare(e.slot, slot)
	})
	if end < len(list) && list[end].at <= d.at {
		return
	}
	start := end
	for start > 0 && list[start-1].at >= d.at {
		start--
	}
	if exists {
		end++
	}
	*ds = slices.Replace(list, start, end, d)
}

// pass forgets the deadlines up to a slot that has gone.
func (ds *deadlines) pass(slot Stamp) {
	rest := *ds
	for len(rest) > 0 && rest[0].slot <= slot {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		rest = (*ds)[:0] // Keeps the memory for the next one.
	}
	*ds = rest
}
