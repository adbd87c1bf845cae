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

// Features returns how many values Vote takes.
func (f *Forest) Features() int { return len(f.cuts) }

// Uses reports whether any tree looks at the source.
func (f *Forest) Uses(source Sources) bool {
	return slices.ContainsFunc(f.trees, func(t tree) bool { return t.sources&source != 0 })
}

// A tree that looks at a doubtful source has this share of a full vote.
const fullVote, doubtfulVote = 16, 1

// Vote tells cast the head counts that the trees vote for, with their shares. A
// leaf knows its median count, and of the rest only the classes.
func (f *Forest) Vote(features []float32, doubtful Sources, cast func(count int, share float32)) {
	var bins [MaxFeatures]uint8
	for i, cuts := range f.cuts {
		bins[i] = binOf(features[i], cuts)
	}
	for i := range f.trees {
		t, weight := &f.trees[i], fullVote
		if t.sources&doubtful != 0 {
			weight = doubtfulVote
		}
		l := t.leafOf(&bins)
		for class, share := range l.shares {
			if share > 0 {
				cast(nearestInClass(int(l.count), record.Class(class)), float32(weight*int(share)))
			}
		}
	}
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

func nearestInClass(count int, class record.Class) int {
	if record.ClassOf(count) > class {
		return 5 * int(class)
	}
	return max(count, 5*int(class)-4)
}
