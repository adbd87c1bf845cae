// Package chart draws a few lines over a logarithmic axis, for a terminal or
// as an SVG file.
//
// It has four colours, and on a terminal only a line's first letter tells it apart.
package chart

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// Chart has a logarithmic X axis, and a linear Y axis from zero to Top.
type Chart struct {
	Title string
	X, Y  Axis
	Top   float64
	Lines []Line
}

// Axis names an axis and writes its numbers.
type Axis struct {
	Name   string
	Format func(float64) string
}

// Line is points in order of X. Those off the chart are left out.
type Line struct {
	Name   string
	Points []Point
}

// Point is one point of a line.
type Point struct{ X, Y float64 }

// frame is the range of X, in decades.
type frame struct{ from, to float64 }

func (c Chart) frame() frame {
	f := frame{math.Inf(1), math.Inf(-1)}
	for _, line := range c.Lines {
		for _, p := range line.Points {
			if p.X > 0 {
				f = frame{min(f.from, math.Log10(p.X)), max(f.to, math.Log10(p.X))}
			}
		}
	}
	if f.from > f.to {
		return frame{0, 1}
	}
	return frame{f.from, max(f.to, f.from+0.1)}
}

// placed returns a line's points as shares of the chart's width and height.
func (c Chart) placed(line Line, f frame) (points []Point) {
	for _, p := range line.Points {
		if p.X > 0 && p.Y <= c.Top {
			points = append(points, Point{(math.Log10(p.X) - f.from) / (f.to - f.from), p.Y / c.Top})
		}
	}
	return points
}

// Text marks each line with its first letter, and where several meet, "*".
func (c Chart) Text() string {
	const width, height = 60, 11
	f, rows := c.frame(), make([][]rune, height)
	for i := range rows {
		rows[i] = slices.Repeat([]rune{' '}, width)
	}
	var legend []string
	for _, line := range c.Lines {
		mark := []rune(line.Name)[0]
		legend = append(legend, fmt.Sprintf("%c %s", mark, line.Name))
		for _, p := range c.placed(line, f) {
			if cell := &rows[int(math.Round((1-p.Y)*(height-1)))][int(math.Round(p.X*(width-1)))]; *cell == ' ' || *cell == mark {
				*cell = mark
			} else {
				*cell = '*'
			}
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s)\n", c.Title, strings.Join(legend, ", "))
	for i, row := range rows {
		label := ""
		if i%5 == 0 {
			label = c.Y.Format(c.Top * float64(height-1-i) / (height - 1))
		}
		fmt.Fprintf(&out, "%8s |%s\n", label, strings.TrimRight(string(row), " "))
	}
	at := func(share float64) string { return c.X.Format(math.Pow(10, f.from+share*(f.to-f.from))) }
	fmt.Fprintf(&out, "%8s +%s\n%9s %-27s%-22s%11s\n", "", strings.Repeat("-", width), "", at(0), at(0.5), at(1))
	return out.String()
}

// The plot's place in the SVG, and colours that stay apart for the colour-blind.
const left, top, plotWidth, plotHeight = 80.0, 70.0, 600.0, 300.0

var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7"}

// SVG returns a whole file.
func (c Chart) SVG() string {
	var out strings.Builder
	text := func(x, y float64, attributes, content string) {
		fmt.Fprintf(&out, `<text x="%.1f" y="%.1f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(content))
	}
	rule := func(x1, y1, x2, y2 float64) {
		fmt.Fprintf(&out, `<path d="M%.1f %.1fL%.1f %.1f" stroke="#ddd"/>`+"\n", x1, y1, x2, y2)
	}
	out.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" width="720" height="430" viewBox="0 0 720 430" font-family="sans-serif" font-size="13">` +
		"\n" + `<rect width="720" height="430" fill="white"/>` + "\n")
	text(left, 28, `font-size="17" font-weight="bold"`, c.Title)
	text(left+plotWidth/2, top+plotHeight+45, `text-anchor="middle"`, c.X.Name)
	text(-top-plotHeight/2, 18, `text-anchor="middle" transform="rotate(-90)"`, c.Y.Name)
	for share := 0.0; share <= 1; share += 0.25 {
		y := top + (1-share)*plotHeight
		rule(left, y, left+plotWidth, y)
		text(left-8, y+4, `text-anchor="end"`, c.Y.Format(share*c.Top))
	}
	f := c.frame()
	for decade := math.Floor(f.from); decade <= f.to; decade++ {
		for _, step := range []float64{1, 2, 5} {
			if share := (decade + math.Log10(step) - f.from) / (f.to - f.from); -1e-9 < share && share < 1+1e-9 && (step == 1 || f.to-f.from < 4) {
				rule(left+share*plotWidth, top, left+share*plotWidth, top+plotHeight)
				text(left+share*plotWidth, top+plotHeight+20, `text-anchor="middle"`, c.X.Format(step*math.Pow(10, decade)))
			}
		}
	}
	for i, line := range c.Lines {
		colour := colours[i%len(colours)]
		text(left+float64(i)*150, 54, fmt.Sprintf(`fill=%q font-weight="bold"`, colour), "— "+line.Name)
		fmt.Fprintf(&out, `<polyline fill="none" stroke=%q stroke-width="2.5" stroke-linejoin="round" points="`, colour)
		for _, p := range c.placed(line, f) {
			fmt.Fprintf(&out, "%.1f,%.1f ", left+p.X*plotWidth, top+(1-p.Y)*plotHeight)
		}
		out.WriteString("\"/>\n")
	}
	return out.String() + "</svg>\n"
}
