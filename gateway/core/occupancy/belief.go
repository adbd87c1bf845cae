package occupancy

import (
	"math"

	"roomgate/gateway/model/record"
)

// cells is how many head counts a belief tells apart.
const cells = 42

// counts are the head counts of the cells: each up to 8, and then 15 % apart, to
// over 900. A cell stands for all that lie between its edges.
var counts, edges = func() (counts [cells]float64, edges [cells + 1]float64) {
	for i := range counts {
		counts[i] = float64(i)
		if i > 8 {
			counts[i] = math.Round(8 * math.Pow(1.15, float64(i-8)))
		}
		if i > 0 {
			edges[i] = math.Floor((counts[i-1]+counts[i])/2) + 0.5
		}
	}
	edges[0], edges[cells] = -0.5, counts[cells-1]+0.5
	return counts, edges
}()

// belief is how likely each head count is.
type belief [cells]float32

func cellFor(count int) int {
	cell := 0
	for cell < cells-1 && edges[cell+1] < float64(count) {
		cell++
	}
	return cell
}

// normalise reports false if nothing is left.
func (b *belief) normalise() bool {
	var sum float32
	for _, p := range b {
		sum += p
	}
	if !(sum > 0 && sum < math.MaxFloat32) {
		return false
	}
	for i, p := range b {
		if b[i] = p / sum; b[i] < 1e-15 {
			b[i] = 0 // Arithmetic on the very smallest numbers is slow.
		}
	}
	return true
}

// weigh multiplies by the likelihood of each count.
func (b *belief) weigh(likelihood *belief) {
	before := *b
	for i := range b {
		b[i] *= likelihood[i]
	}
	if !b.normalise() {
		*b = before
	}
}

// weighUse multiplies the odds that anyone is there.
func (b *belief) weighUse(logOdds float64) {
	b[0] = max(b[0], 1e-15) * float32(math.Exp(-min(max(logOdds, -20), 20)))
	b.normalise()
}

// quantile returns the count, with a fraction, that has this share below it.
func (b *belief) quantile(share float64) float64 {
	for i, p := range b {
		if p := float64(p); p >= share && p > 0 {
			return edges[i] + (edges[i+1]-edges[i])*share/p
		}
		share -= float64(p)
	}
	return 0
}

// shareOf returns how likely a class is.
func (b *belief) shareOf(class record.Class) (share float64) {
	from, to := 5*float64(class)-4.5, 5*float64(class)+0.5
	if class == record.Classes-1 {
		to = math.Inf(1)
	}
	for i, p := range b {
		share += float64(p) * max(min(to, edges[i+1])-max(from, edges[i]), 0) / (edges[i+1] - edges[i])
	}
	return share
}

// occupancy is the belief's median, and its range. That is widened by a share,
// for the errors that stay the same from slot to slot.
func (b *belief) occupancy(model record.Model, tail, widen, trust float64) record.Occupancy {
	whole := func(people float64) int { return int(max(math.Round(people), 0)) }
	count := whole(b.quantile(0.5))
	low, high := whole(b.quantile(tail)/(1+widen)), whole(b.quantile(1-tail)*(1+widen))
	return record.NewOccupancy(count, hundredths(trust*b.shareOf(record.ClassOf(count))), model).Between(min(low, count), max(high, count))
}

func hundredths(x float64) float64 { return math.Round(min(x, 1)*100) / 100 }
