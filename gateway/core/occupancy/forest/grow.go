package forest

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"roomgate/gateway/model/record"
)

// Samples is what a forest learns from. It needs at least one.
type Samples struct {
	// Features holds a column for each feature, with a value for each sample.
	Features [][]float32
	// Sources tells for each feature where it comes from.
	Sources []Sources
	Counts  []uint16
}

// Options says how to grow a forest.
type Options struct {
	Seed uint64
	// MinLeaf is the fewest samples in a leaf.
	MinLeaf int
	// Allowed returns the sources that a tree may look at.
	Allowed func(tree int, random *rand.Rand) Sources
	// Grown is called as each tree gets a core, on the goroutine that called Grow.
	Grown func()
}

// Grow grows a forest on all cores.
func Grow(samples Samples, o Options) *Forest {
	f := &Forest{trees: make([]tree, Trees)}
	for _, column := range samples.Features {
		f.cuts = append(f.cuts, cutsOf(column))
	}
	data := newTable(samples, f.cuts)

	var growers errgroup.Group
	growers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range Trees {
		growers.Go(func() error {
			// Each tree has a stream of its own, so their order does not matter.
			random := rand.New(rand.NewPCG(o.Seed, uint64(i)))
			f.trees[i] = growTree(data, o.Allowed(i, random), max(o.MinLeaf, 1), random)
			return nil
		})
		o.Grown()
	}
	_ = growers.Wait() // None fails.
	return f
}

// cutsOf returns thresholds at even quantiles, each halfway to the next value.
func cutsOf(column []float32) []float32 {
	sorted := slices.Clone(column)
	slices.Sort(sorted)
	var cuts []float32
	for i := 1; i <= maxCuts; i++ {
		value := sorted[(len(sorted)-1)*i/(maxCuts+1)]
		above, _ := slices.BinarySearch(sorted, math.Nextafter32(value, math.MaxFloat32))
		if above < len(sorted) {
			cuts = append(cuts, value/2+sorted[above]/2)
		}
	}
	return slices.Clone(slices.Compact(cuts))
}

// table is the samples in the form that growing needs.
type table struct {
	bins    [][]uint8
	sources []Sources
	counts  []uint16
	classes []uint8
	// sizes are the roots of the counts, scaled to countWeight. They make trees
	// tell 1 from 4 and 20 from 60, which share a class.
	sizes []float64
}

// countWeight is the variance of sizes; that of a class boundary is up to 0.25.
const countWeight = 0.5

func newTable(samples Samples, cuts [][]float32) *table {
	t := &table{sources: samples.Sources, counts: samples.Counts}
	for i, column := range samples.Features {
		bins := make([]uint8, len(column))
		for j, value := range column {
			bins[j] = binOf(value, cuts[i])
		}
		t.bins = append(t.bins, bins)
	}
	var mean, meanSquare float64
	for _, count := range samples.Counts {
		mean += math.Sqrt(float64(count)) / float64(len(samples.Counts))
		meanSquare += float64(count) / float64(len(samples.Counts))
	}
	scale := countWeight / max(meanSquare-mean*mean, 0.01)
	for _, count := range samples.Counts {
		t.classes = append(t.classes, uint8(record.ClassOf(int(count))))
		t.sizes = append(t.sizes, math.Sqrt(float64(count)*scale))
	}
	return t
}
