package forest

import (
	"math"
	"math/rand/v2"
	"slices"

	"roomgate/gateway/model/record"
)

// grower grows one tree.
type grower struct {
	*table
	tree     tree
	random   *rand.Rand
	features []uint8 // those allowed
	minLeaf  int
	scratch  []uint16
}

func growTree(data *table, allowed Sources, minLeaf int, random *rand.Rand) tree {
	g := grower{table: data, random: random, minLeaf: minLeaf}
	for feature, sources := range data.sources {
		if sources&^allowed == 0 {
			g.features = append(g.features, uint8(feature))
		}
	}
	rows := make([]int32, len(data.counts))
	for i := range rows {
		rows[i] = random.Int32N(int32(len(rows)))
	}
	// A tree that outgrows its limit starts again with larger leaves.
	for !g.grow(rows) {
		g.tree, g.minLeaf = tree{}, g.minLeaf*3/2+1
	}
	return tree{g.tree.sources, slices.Clone(g.tree.nodes), slices.Clone(g.tree.leaves)}
}

// grow appends the subtree for rows, and reports whether there was space.
func (g *grower) grow(rows []int32) bool {
	if len(g.tree.leaves) == maxLeaves || len(g.tree.nodes) == 2*maxLeaves {
		return false
	}
	var all tally
	for _, row := range rows {
		all.add(g.classes[row], g.sizes[row])
	}
	split, found := g.bestSplit(rows, all)
	if !found {
		g.tree.nodes = append(g.tree.nodes, node{feature: isLeaf, next: uint16(len(g.tree.leaves))})
		g.tree.leaves = append(g.tree.leaves, g.leafOf(rows, all))
		return true
	}
	at := len(g.tree.nodes)
	g.tree.nodes = append(g.tree.nodes, split)
	g.tree.sources |= g.sources[split.feature]
	left := g.partition(rows, split)
	if !g.grow(rows[:left]) {
		return false
	}
	g.tree.nodes[at].next = uint16(len(g.tree.nodes))
	return g.grow(rows[left:])
}

// bestSplit tries a random few of the features, each at one random cut. The
// best cut would fit the training days better, and new days worse.
func (g *grower) bestSplit(rows []int32, all tally) (best node, found bool) {
	differs := func(row int32) bool { return g.counts[row] != g.counts[rows[0]] }
	if len(rows) < 2*g.minLeaf || !slices.ContainsFunc(rows, differs) {
		return node{}, false
	}
	bestPurity := all.purity() + 1e-9
	for i := range min(int(math.Ceil(1.3*math.Sqrt(float64(len(g.features))))), len(g.features)) {
		j := i + g.random.IntN(len(g.features)-i)
		g.features[i], g.features[j] = g.features[j], g.features[i]
		split := g.randomCut(rows, g.features[i])
		if purity := g.purityAfter(rows, split); purity > bestPurity {
			best, bestPurity, found = split, purity, true
		}
	}
	return best, found
}

func (g *grower) randomCut(rows []int32, feature uint8) node {
	bins, low, high := g.bins[feature], uint8(maxCuts), uint8(0)
	for _, row := range rows {
		low, high = min(low, bins[row]), max(high, bins[row])
	}
	return node{feature: feature, bin: low + uint8(g.random.IntN(max(int(high-low), 1)))}
}

// purityAfter is 0 for a split that leaves too few rows on one side.
func (g *grower) purityAfter(rows []int32, split node) float64 {
	var sides [2]tally
	bins := g.bins[split.feature]
	for _, row := range rows {
		side := 0
		if bins[row] > split.bin {
			side = 1
		}
		sides[side].add(g.classes[row], g.sizes[row])
	}
	if int(min(sides[0].n, sides[1].n)) < g.minLeaf {
		return 0
	}
	return sides[0].purity() + sides[1].purity()
}

// partition moves the rows that go left to the front, and returns their number.
func (g *grower) partition(rows []int32, split node) int {
	left, bins := 0, g.bins[split.feature]
	for i, row := range rows {
		if bins[row] <= split.bin {
			rows[i], rows[left] = rows[left], row
			left++
		}
	}
	return left
}

func (g *grower) leafOf(rows []int32, all tally) leaf {
	g.scratch = g.scratch[:0]
	for _, row := range rows {
		g.scratch = append(g.scratch, g.counts[row])
	}
	slices.Sort(g.scratch)
	l := leaf{count: g.scratch[len(rows)/2]}
	for class, n := range all.classes {
		l.shares[class] = uint8(math.Round(255 * float64(n) / float64(all.n)))
	}
	return l
}

// tally sums up a set of samples.
type tally struct {
	n       int32
	classes [record.Classes]int32
	size    float64
}

func (t *tally) add(class uint8, size float64) {
	t.n++
	t.classes[class]++
	t.size += size
}

// purity grows as squared error falls, in the size and in being below each
// boundary between classes. So mixing up far classes costs more than near ones.
func (t *tally) purity() float64 {
	sum, below := t.size*t.size, 0.0
	for _, n := range t.classes[:record.Classes-1] {
		below += float64(n)
		sum += below * below
	}
	return sum / float64(t.n)
}
