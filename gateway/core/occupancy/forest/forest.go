// Package forest is a random forest from features to a head count and its class.
//
// The same samples and seed grow the same forest on any number of cores. A
// forest never estimates a count that it has not seen.
package forest

import (
	"slices"

	"roomgate/gateway/model/record"
)

// The limits of a forest, which keep it under 1 MiB.
const (
	Trees       = 96
	MaxFeatures = 128
	maxLeaves   = 560 // in a tree
	maxCuts     = 63  // of a feature
)

// Sources is a set of the sensors, or the like, that features come from.
type Sources uint16

// Forest is safe for concurrent use.
type Forest struct {
	// cuts holds each feature's thresholds, ascending. Trees see only a
	// value's bin: the number of cuts below it.
	cuts  [][]float32
	trees []tree
}

type tree struct {
	// sources are those that its splits look at.
	sources Sources
	// nodes are in preorder, so a split's left child comes right after it.
	nodes  []node
	leaves []leaf
}

type node struct {
	feature uint8 // or isLeaf
	bin     uint8 // the highest that goes left
	// next is a split's right child, or a leaf's place in leaves.
	next uint16
}

const isLeaf = 0xff

type leaf struct {
	shares [record.Classes]uint8 // in 255ths
	count  uint16                // the median
}

// Features returns how many values Estimate takes.
func (f *Forest) Features() int { return len(f.cuts) }

// A tree that looks at a doubtful source has this share of a full vote.
const fullVote, doubtfulVote = 16, 1

// Estimate returns the head count, and the share of the vote for its class.
func (f *Forest) Estimate(features []float32, doubtful Sources) (count int, share float64) {
	var bins [MaxFeatures]uint8
	for i, cuts := range f.cuts {
		bins[i] = binOf(features[i], cuts)
	}
	var votes [record.Classes]int
	var counts [Trees]uint32 // each with its weight in the low byte
	for i := range f.trees {
		t, weight := &f.trees[i], fullVote
		if t.sources&doubtful != 0 {
			weight = doubtfulVote
		}
		l := t.leafOf(&bins)
		for class, share := range l.shares {
			votes[class] += weight * int(share)
		}
		counts[i] = uint32(l.count)<<8 | uint32(weight)
	}
	class, share := elect(votes)
	return nearestInClass(weightedMedian(counts[:len(f.trees)]), class), share
}

func binOf(value float32, cuts []float32) uint8 {
	bin, _ := slices.BinarySearch(cuts, value)
	return uint8(bin)
}

func (t *tree) leafOf(bins *[MaxFeatures]uint8) *leaf {
	for i := 0; ; {
		switch n := t.nodes[i]; {
		case n.feature == isLeaf:
			return &t.leaves[n.next]
		case bins[n.feature] <= n.bin:
			i++
		default:
			i = int(n.next)
		}
	}
}

// elect takes the median class: classes are ordered, and a vote split between
// empty and crowded is better answered from the middle. Empty wins with
// two fifths, as it does against a rest that is spread over four classes.
func elect(votes [record.Classes]int) (record.Class, float64) {
	total := 0
	for _, n := range votes {
		total += n
	}
	class, below := 0, 0
	for 5*votes[0] < 2*total && 2*(below+votes[class]) < total {
		below += votes[class]
		class++
	}
	return record.Class(class), float64(votes[class]) / float64(total)
}

func weightedMedian(counts []uint32) int {
	slices.Sort(counts)
	remaining := 0
	for _, c := range counts {
		remaining += int(c & 0xff)
	}
	for _, c := range counts {
		remaining -= 2 * int(c&0xff)
		if remaining <= 0 {
			return int(c >> 8)
		}
	}
	return 0
}

func nearestInClass(count int, class record.Class) int {
	for record.ClassOf(count) < class {
		count++
	}
	for record.ClassOf(count) > class {
		count--
	}
	return count
}
