package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// chart draws each ratio as a bar from 1× on a log scale.
func chart(rows []row) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.bytes > 0 })
	const width, top, step, left, decade = 920, 64, 24, 450, 105
	x := func(ratio float64) float64 { return left + decade*(1+math.Log10(min(max(ratio, 0.1), 1000))) }
	bottom := top + step*len(rows)

	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#222">`, width, bottom+12)
	draw(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	draw(`<text x="16" y="26" font-size="16" font-weight="bold">gathuni beside its peers</text>`)
	draw(`<text x="%d" y="26" text-anchor="end" fill="#666">Right of 1× gathuni is ahead; left of it, behind.</text>`, width-16)
	for _, ratio := range []float64{0.1, 1, 10, 100, 1000} {
		draw(`<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle" fill="#666">%[5]s</text>`, x(ratio), top-4, bottom, top-10, times(ratio))
	}
	for i, r := range rows {
		y, colour := top+step*i, "#0b7a67"
		if r.measured() < 1 {
			colour = "#d9731a"
		}
		from, to := min(x(1), x(r.measured())), max(x(1), x(r.measured()))
		draw(`<text x="%d" y="%d" text-anchor="end">%s <tspan fill="#777">vs %s</tspan></text>`, left-10, y+15, html.EscapeString(r.work), html.EscapeString(r.beside))
		draw(`<rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/>`, from, y+4, max(to-from, 1), colour)
		draw(`<text x="%.1f" y="%d" font-weight="bold">%s</text>`, to+6, y+15, times(r.measured()))
	}
	draw(`</svg>`)
	return svg.String()
}
