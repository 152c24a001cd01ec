// Report turns the output of scripts/bench into tables and a chart.
//
//	go run ./bench/peers/report RESULTS PAGE CHART
//
// It replaces each table of the Markdown file PAGE that stands between the
// comments <!-- NAME --> and <!-- end -->, and writes an SVG file to CHART. It
// prints the targets that were missed, but fails only if one has no result.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: report RESULTS PAGE CHART")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "report:", err)
		os.Exit(1)
	}
}

func run(resultsPath, pagePath, chartPath string) error {
	file, err := os.Open(resultsPath)
	if err != nil {
		return err
	}
	defer file.Close()
	all, err := read(file)
	if err != nil {
		return err
	}
	var rows []row
	for _, t := range targets {
		r, missing := all.row(t)
		rows, err = append(rows, r), errors.Join(err, missing)
	}
	if err != nil {
		return err
	}
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	ratios := ratioTable(rows)
	fmt.Print(ratios, missedTargets(rows))
	for name, text := range map[string]string{
		"ratios": ratios, "machine": all.machine(), "growth": all.growthTable(),
		"peaks":       all.metricTable("Peak", "Service", "req/s", "%-of-peak", "p99-ms"),
		"match-night": all.metricTable("MatchNight", "Design", "lag-p50-ms", "lag-p99-ms", "read-p50-µs", "read-p99-µs", "star-ms"),
		"copies":      all.metricTable("CelebrityCopies", "Setting", "busiest-node-%"),
		"costs":       all.metricTable("Cost", "Work", "healthz", "cpu-µs", "req/s", "statements"),
		"writes":      all.metricTable("Cost", "Work", "p50-ms", "p99-ms", "redirects/s"),
		"overload": all.metricTable("Overload", "Route",
			"capacity/s", "healthz", "%-kept", "%-unsent", "refusal-p99-ms", "readyz-ms", "fan-out-lag-ms", "MiB-at-2s", "MiB-at-end"),
		"sql": all.listTable("SQL", "Work"), "stalls": all.listTable("Stall", "Type"),
	} {
		between := regexp.MustCompile(`(?s)<!-- ` + name + ` -->.*?<!-- end -->`)
		page = between.ReplaceAllLiteral(page, []byte("<!-- "+name+" -->\n"+text+"<!-- end -->"))
	}
	return errors.Join(os.WriteFile(pagePath, page, 0o644), os.WriteFile(chartPath, []byte(chart(rows)), 0o644))
}
