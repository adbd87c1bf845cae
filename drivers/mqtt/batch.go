package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"roomgate/drivers"
)

// maxBatch is more stamped readings than fit into 256 KiB.
const maxBatch = 12_000

var errUndated = errors.New("the device's clock is not set, so only the newest reading of a batch can be dated; give it a time server")

// decodeList keeps the good items. A bad one becomes values with its error,
// so that it is counted.
func (m message) decodeList(list node, items []any) ([]drivers.Sample, error) {
	// What the message does not say of itself, each item must.
	var ofItems []condition
	for _, c := range m.where {
		present, holds := c.test(m.root)
		inItems := slices.ContainsFunc(items, func(item any) bool { present, _ := c.test(list.below(item)); return present })
		if inItems || !present {
			ofItems = append(ofItems, c)
		} else if !holds {
			return nil, nil
		}
	}
	if len(items) > maxBatch {
		return nil, fmt.Errorf("expected at most %d items in a batch; send smaller ones", maxBatch)
	}
	var picked []int
	for i, item := range items {
		if allHold(ofItems, list.below(item)) {
			picked = append(picked, i)
		}
	}
	if m.stamp == "" && (len(m.where) == 0 || len(picked) > 1) {
		return nil, fmt.Errorf("expected one reading, got the list %s; set time to read a batch, or where to pick an item", excerpt(list.text()))
	}
	var readings []reading
	var problems []error
	for _, i := range picked {
		item := list.below(items[i]).opened()
		dated := item
		if _, ok := m.stamp.in(item); !ok && len(ofItems) > 0 && len(picked) == 1 {
			dated = m.root // A hub stamps its devices' readings once for all.
		}
		r := m.read(item, dated)
		if r.err != nil {
			r.err = fmt.Errorf("item %d: %w", i+1, r.err)
			problems = append(problems, r.err)
		}
		readings = append(readings, r)
	}
	if len(problems) == len(readings) {
		return nil, cmp.Or(problems...)
	}
	samples := m.samplesOf(readings)
	if last := &samples[len(samples)-1]; len(ofItems) == 0 && last.Vitals == nil {
		last.Vitals = m.vitals(m.root)
	}
	return samples, nil
}

// samplesOf refuses what cannot be dated. Without a clock, only a field's newest
// value is about as old as the message; beside true stamps, not even that is known.
func (m message) samplesOf(readings []reading) []drivers.Sample {
	dated := slices.ContainsFunc(readings, func(r reading) bool { return !r.Stamp.IsZero() })
	good := slices.DeleteFunc(slices.Clone(readings), func(r reading) bool { return r.err != nil })
	newestFirst := good[0].stamp.After(good[len(good)-1].stamp.Time) &&
		slices.IsSortedFunc(good, func(a, b reading) int { return b.stamp.Compare(a.stamp.Time) })
	order := slices.Backward(readings)
	if newestFirst {
		order = slices.All(readings)
	}
	samples := make([]drivers.Sample, len(readings))
	taken := map[drivers.ChannelName]bool{}
	for i, r := range order {
		if r.err != nil && len(r.Values) == 0 {
			r.Values = []drivers.Value{{Channel: drivers.ChannelName(m.fields[0].path)}}
		}
		for j, value := range r.Values {
			switch {
			case r.err != nil:
				r.Values[j] = drivers.Value{Channel: value.Channel, Err: r.err}
			case r.stamp.unset && (dated || taken[value.Channel]):
				r.Values[j] = drivers.Value{Channel: value.Channel, Err: errUndated}
			default:
				taken[value.Channel] = true
			}
		}
		samples[i] = r.Sample
	}
	return samples
}
