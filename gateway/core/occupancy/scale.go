package occupancy

import "math"

const (
	// Fewer people than leastGroup say more about rounding than about their breath.
	leastGroup = 3
	// hourVariance is how little one hour of one group proves.
	hourVariance = 0.05
	// scaleMemory is the hours with a group that count, about a term's.
	scaleMemory = 500.0
	// mostScale covers young children one way, and exercise the other.
	mostScale = 2.0
	// beyondBreath is a ratio that no breath explains.
	beyondBreath = 1.25 * mostScale
	// leastCounted is lower than that allows, as head counts may miss people: in a real office, 0.3.
	leastCounted = 0.25
	// leastProof is the person-hours that show the mass balance to be wrong for a room.
	leastProof = 20
)

// scale learns from head counts how many people make one of the mass balance's adults.
// CO2 cannot tell: it shows only what they all exhale together. Its fields are saved.
type scale struct {
	// Mean and Variance are those of the logarithm of counted over estimated people.
	Mean, Variance, Hours float32
}

func (s *scale) add(counted float64, b *belief, hours float64) {
	estimated := b.quantile(0.5)
	if min(counted, estimated) < leastGroup || max(counted/estimated, estimated/counted) > beyondBreath {
		return
	}
	s.Hours = min(s.Hours+float32(hours), scaleMemory)
	share, off := min(float32(hours)/max(s.Hours, 1e-9), 1), float32(math.Log(counted/estimated))-s.Mean
	s.Mean, s.Variance = s.Mean+share*off, (1-share)*(s.Variance+share*off*off)
}

// factor is near 1 unless the ratio is steady. One that scatters tells of wrong counts, and not of breath.
func (s *scale) factor() float64 {
	if s.Hours == 0 {
		return 1
	}
	mean := float64(s.Mean)
	steadiness := mean * mean / (mean*mean + float64(s.Variance) + hourVariance/float64(s.Hours))
	return withinScale(math.Exp(mean * steadiness))
}

func withinScale(factor float64) float64 { return min(max(factor, 1/mostScale), mostScale) }

// trainedScale also notices if the mass balance is far off, as it is with a wrong volume.
type trainedScale struct {
	scale
	// counted and estimated are person-hours.
	counted, estimated float64
}

func (s *trainedScale) add(counted float64, b *belief, hours float64) {
	s.scale.add(counted, b, hours)
	s.counted, s.estimated = s.counted+counted*hours, s.estimated+math.Round(b.quantile(0.5))*hours
}

func (s *trainedScale) factor() float64 {
	if ratio := s.counted / s.estimated; max(s.counted, s.estimated) >= leastProof && (ratio < leastCounted || ratio > beyondBreath) {
		return min(max(ratio, 0.01), 100)
	}
	return s.scale.factor()
}

// times returns the belief with each count multiplied. Nobody vanishes by that.
func (b *belief) times(factor float64) (scaled belief) {
	if factor == 1 {
		return *b
	}
	scaled[0] = b[0]
	to := 1
	for i := 1; i < cells; i++ {
		count := min(max(counts[i]*factor, 1), counts[cells-1])
		for counts[to+1] < count {
			to++
		}
		upper := float32((count - counts[to]) / (counts[to+1] - counts[to]))
		scaled[to], scaled[to+1] = scaled[to]+b[i]*(1-upper), scaled[to+1]+b[i]*upper
	}
	return scaled
}
