package score

import (
	"math"

	"roomgate/gateway/model/record"
)

// Correlations is Pearson's r between quantities.
type Correlations struct {
	Quantities []record.Quantity `json:"quantities"`
	// Matrix is in the order of Quantities. It has nil where r is undefined:
	// one of the two never changes in the rows that have both.
	Matrix [][]*float64 `json:"matrix"`
}

// Correlate uses, for each pair, the rows that have both.
func Correlate(quantities []record.Quantity, rows []record.Values) *Correlations {
	c := &Correlations{Quantities: quantities, Matrix: make([][]*float64, len(quantities))}
	for i, a := range quantities {
		c.Matrix[i] = make([]*float64, len(quantities))
		for j, b := range quantities[:i+1] {
			r := pearson(a, b, rows)
			c.Matrix[i][j], c.Matrix[j][i] = r, r
		}
	}
	return c
}

func pearson(a, b record.Quantity, rows []record.Values) *float64 {
	var n, meanX, meanY, xx, yy, xy float64
	for _, values := range rows {
		x, hasX := values.Get(a)
		y, hasY := values.Get(b)
		if !hasX || !hasY {
			continue
		}
		n++
		dx, dy := x-meanX, y-meanY
		meanX, meanY = meanX+dx/n, meanY+dy/n
		xx, yy, xy = xx+dx*(x-meanX), yy+dy*(y-meanY), xy+dx*(y-meanY)
	}
	r := math.Round(xy/math.Sqrt(xx*yy)*1e4) / 1e4
	if math.IsNaN(r) || math.IsInf(r, 0) {
		return nil
	}
	return &r
}
