package history

import (
	"encoding/binary"
	"slices"
	"time"

	"roomgate/gateway/core/internal/codec"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// This file is the layout of a block of summaries; see package codec.
//
// A block is its number of slots, and then each slot as it differs from the one
// before: a head, and what that announces. An empty room takes a byte a slot.

// The bits of a head. The rest of it is the change in CO2, plus co2Bias.
const (
	hasRare = 1 << iota
	hasPeople
	hasAirFlow
	co2Shift = iota

	co2Bias = 15
	// co2Follows stands for a change that is too large for the head.
	co2Follows = 31
)

// SummarySize is about how many bytes of the file a slot's summary takes, in a
// room that is in use by day and measures CO2 and a varying air flow.
const SummarySize = 3.5

// importedRev is the revision of an imported slot, which any measured one overrules.
const importedRev = -1

// slots are summaries in order of time.
type slots struct {
	list []record.Summary
	// revs has the revision of each, as the highest wins even once the history has gone.
	revs []int
}

func (s *slots) add(summary *record.Summary, rev int) {
	s.list, s.revs = append(s.list, *summary), append(s.revs, rev)
}

func (s *slots) reset() { s.list, s.revs = s.list[:0], s.revs[:0] }

// index returns the place of the first at or after a slot.
func (s slots) index(slot store.Slot) int {
	i, _ := slices.BinarySearchFunc(s.list, ordering.Stamp(slot).Time(), func(s record.Summary, t time.Time) int { return s.Time.Compare(t) })
	return i
}

func (s slots) part(from, to int) slots { return slots{s.list[from:to], s.revs[from:to]} }

// between returns those from one slot up to another.
func (s slots) between(from, before store.Slot) slots {
	return s.part(s.index(from), s.index(max(from, before)))
}

// settle puts in order those from a place on, which have just been added. Of two
// for one slot it keeps the higher revision, or else the added one.
func (s *slots) settle(added int) {
	if added == 0 || added == len(s.list) || s.list[added].Time.After(s.list[added-1].Time) {
		return
	}
	all, fresh, merged := s.part(0, added), s.part(added, len(s.list)), slots{}
	from := all.index(slotOf(fresh.list[0].Time))
	to := max(from, all.index(slotOf(fresh.list[len(fresh.list)-1].Time)+1))
	old := all.part(from, to)
	for len(old.list)+len(fresh.list) > 0 {
		takesOld, takesFresh := len(old.list) > 0, len(fresh.list) > 0
		if takesOld && takesFresh {
			order := old.list[0].Time.Compare(fresh.list[0].Time)
			takesOld, takesFresh = order <= 0, order >= 0
		}
		if !takesFresh || takesOld && old.revs[0] > fresh.revs[0] {
			merged.add(&old.list[0], old.revs[0])
		} else {
			merged.add(&fresh.list[0], fresh.revs[0])
		}
		if takesOld {
			old = old.part(1, len(old.list))
		}
		if takesFresh {
			fresh = fresh.part(1, len(fresh.list))
		}
	}
	*s = slots{slices.Replace(all.list, from, to, merged.list...), slices.Replace(all.revs, from, to, merged.revs...)}
}

func slotOf(t time.Time) store.Slot { return store.Slot(max(ordering.StampOf(t), 0)) }

// blocks returns them in blocks of at most size bytes.
func (s slots) blocks(size int) (blocks []store.Block) {
	const countSize = 3
	for len(s.list) > 0 {
		var body []byte
		count, before, wasImported := 0, &record.Summary{Time: time.Unix(0, 0)}, false
		for ; count < len(s.list); count++ {
			longer := appendSummary(body, before, &s.list[count], s.revs[count], wasImported)
			if count > 0 && len(longer)+countSize > size {
				break
			}
			body, before, wasImported = longer, &s.list[count], s.revs[count] == importedRev
		}
		blocks = append(blocks, store.Block{Last: slotOf(before.Time), Data: append(codec.AppendInt(nil, count), body...)})
		s = s.part(count, len(s.list))
	}
	return blocks
}

func appendSummary(b []byte, before, s *record.Summary, rev int, wasImported bool) []byte {
	at := len(b)
	b = append(b, 0)
	gap := s.Time.Sub(before.Time) - before.Length
	if gap != 0 || s.Length != before.Length || s.Model != before.Model || rev > 0 || (rev == importedRev) != wasImported ||
		s.HasCO2 != before.HasCO2 || s.HasAirFlow != before.HasAirFlow {
		b[at] |= hasRare
		b = appendRare(b, before, s, gap, rev)
	}
	if s.People != before.People || s.Low != before.Low || s.High != before.High {
		b[at] |= hasPeople
		b = codec.AppendInt(codec.AppendInt(codec.AppendInt(b, s.People-before.People), s.Low-before.Low), s.High-before.High)
	}
	if s.AirFlow != before.AirFlow {
		b[at] |= hasAirFlow
		b = codec.AppendInt(b, s.AirFlow-before.AirFlow)
	}
	change := s.CO2 - before.CO2
	if change < -co2Bias || change > co2Bias {
		b[at] |= co2Follows << co2Shift
		return codec.AppendInt(b, change)
	}
	b[at] |= byte(change+co2Bias) << co2Shift
	return b
}

func appendRare(b []byte, before, s *record.Summary, gap time.Duration, rev int) []byte {
	skips := gap > 0 && before.Length > 0 && gap%before.Length == 0
	b = codec.AppendFlags(b, s.HasCO2, s.HasAirFlow, skips, gap != 0 && !skips, s.Length != before.Length, s.Model != before.Model, rev > 0, rev == importedRev)
	if skips {
		b = codec.AppendInt(b, gap/before.Length)
	} else if gap != 0 {
		b = codec.AppendInt(b, gap)
	}
	if s.Length != before.Length {
		b = codec.AppendInt(b, s.Length)
	}
	if s.Model != before.Model {
		b = codec.AppendText(b, s.Model)
	}
	if rev > 0 {
		b = codec.AppendInt(b, rev)
	}
	return b
}

func readRare(d *codec.Decoder, s *record.Summary) (gap time.Duration, rev int) {
	var skips, jumps, hasLength, hasModel, revised, imported bool
	d.Flags(&s.HasCO2, &s.HasAirFlow, &skips, &jumps, &hasLength, &hasModel, &revised, &imported)
	if skips {
		gap = d.Duration(s.Length)
	} else if jumps {
		gap = time.Duration(d.Int())
	}
	if hasLength {
		s.Length = time.Duration(d.Int())
	}
	if hasModel {
		s.Model = record.Model(d.Text())
	}
	if revised {
		rev = int(d.Int())
		d.Bad = d.Bad || rev < 1
	} else if imported {
		rev = importedRev
	}
	return gap, rev
}

// addBlock adds nothing of a block that is malformed. A report spends its time here.
func (s *slots) addBlock(data []byte) {
	d, added := codec.Decoder{Rest: data}, len(s.list)
	count := d.Count()
	s.list, s.revs = slices.Grow(s.list, count)[:added+count], slices.Grow(s.revs, count)[:added+count]
	var rare record.Summary
	stamp, last := ordering.Stamp(0), ordering.Stamp(-1)
	var people, low, high, co2, airFlow, usualRev int
	at, i := len(data)-len(d.Rest), added
	for ; i < len(s.list) && at < len(data); i++ {
		head := data[at]
		at, stamp, s.revs[i] = at+1, stamp+ordering.Stamp(rare.Length), usualRev
		if head&hasRare != 0 {
			d.Rest = data[at:]
			gap, rev := readRare(&d, &rare)
			at, stamp, s.revs[i], usualRev = len(data)-len(d.Rest), stamp+ordering.Stamp(gap), rev, min(rev, 0)
		}
		if stamp <= last { // Every search relies on the order.
			break
		}
		last = stamp
		if head&hasPeople != 0 {
			people, at = addChange(people, data, at)
			low, at = addChange(low, data, at)
			high, at = addChange(high, data, at)
		}
		if head&hasAirFlow != 0 {
			airFlow, at = addChange(airFlow, data, at)
		}
		if change := int(head >> co2Shift); change == co2Follows {
			co2, at = addChange(co2, data, at)
		} else {
			co2 += change - co2Bias
		}
		to := &s.list[i]
		to.Time, to.Length, to.Model, to.HasCO2, to.HasAirFlow = stamp.Time(), rare.Length, rare.Model, rare.HasCO2, rare.HasAirFlow
		to.People, to.Low, to.High, to.CO2, to.AirFlow = people, low, high, co2, airFlow
	}
	if d.Bad || i < len(s.list) || at != len(data) {
		*s = s.part(0, added)
	}
	s.settle(added)
}

// addChange is [codec.Decoder.Int], short enough to be inlined. It returns where
// the next begins, which is past the end if this is cut short.
func addChange(to int, data []byte, at int) (sum, next int) {
	var n uint64
	for shift := 0; at < len(data); shift += 7 {
		b := data[at]
		n, at = n|uint64(b&0x7f)<<(shift&63), at+1
		if b < 0x80 {
			return to + int(n>>1^-(n&1)), at
		}
	}
	return to, at + 1
}

func slotsIn(b store.Block) int {
	count, _ := binary.Varint(b.Data)
	return int(count)
}
