package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

const (
	megabyte = 1e6
	mebibyte = 1 << 20
)

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// median returns that of one figure of some results.
func median[T any](results []T, figure func(T) float64) float64 {
	var all []float64
	for _, result := range results {
		all = append(all, figure(result))
	}
	slices.Sort(all)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

// medianRatio compares each result with that of the same turn.
func medianRatio[T any](results, others []T, figure func(T) float64) float64 {
	var ratios []float64
	for i := range results {
		ratios = append(ratios, figure(results[i])/figure(others[i]))
	}
	return median(ratios, func(ratio float64) float64 { return ratio })
}

// target is a bound on a figure; zero is none.
type target struct{ least, most float64 }

func (t target) judge(figure float64) string {
	switch {
	case t.least > figure:
		return fmt.Sprintf("MISSED: at least %s", rounded(t.least))
	case t.least > 0:
		return fmt.Sprintf("met: at least %s", rounded(t.least))
	case t.most == 0:
		return ""
	case t.most < figure:
		return fmt.Sprintf("MISSED: at most %s", rounded(t.most))
	}
	return fmt.Sprintf("met: at most %s", rounded(t.most))
}

// rounded keeps three digits.
func rounded(figure float64) string {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(figure, 'g', 3, 64), 64)
	return strconv.FormatFloat(short, 'f', -1, 64)
}

// table is lines of figures under a title.
type table struct{ *tabwriter.Writer }

func newTable(title string) table {
	fmt.Printf("\n%s\n", title)
	return table{tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
}

func (t table) line(cells ...string) { fmt.Fprintln(t, "  "+strings.Join(cells, "\t")) }

func (t table) figure(name string, figure float64, wanted target) {
	t.line(name, rounded(figure), wanted.judge(figure))
}
