package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// figure writes v to three significant digits, without an exponent.
func figure(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func times(ratio float64) string { return figure(math.Round(ratio*100)/100) + "×" }

func quantity(v float64, unit string) string {
	if unit == memory {
		return figure(v) + " B"
	}
	for _, name := range []string{"s", "ms", "µs"} {
		if v >= 1 {
			return figure(v) + " " + name
		}
		v *= 1000
	}
	return figure(v) + " ns"
}

func line(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// header aligns all but the first few columns, which hold text, to the right.
func header(text int, cells ...string) string {
	return line(cells...) + "|" + strings.Repeat("---|", text) + strings.Repeat("--:|", len(cells)-text) + "\n"
}

func ratioTable(rows []row) string {
	table := header(2, "Work", "Beside", "gathuni", "Peer", "Ratio")
	for _, r := range rows {
		theirs, measured := "", ""
		if r.bytes == 0 {
			theirs = quantity(r.theirs, r.unit)
			measured = "**" + times(r.measured()) + "**"
		}
		if strings.HasPrefix(r.beside, "the best of") {
			r.beside += ": " + r.peer
		}
		table += line(r.work, r.beside, quantity(r.ours, r.unit), theirs, measured)
	}
	return table
}

// missedTargets is for whoever ran the benchmarks, and is not published.
func missedTargets(rows []row) string {
	var list string
	for _, r := range rows {
		switch {
		case r.met():
		case r.bytes > 0:
			list += fmt.Sprintf("missed: %s takes %s B, and the target is %s\n", r.work, figure(r.ours), figure(r.bytes))
		default:
			list += fmt.Sprintf("missed: %s is %s, and the target is %s\n", r.work, times(r.measured()), times(r.ratio))
		}
	}
	return list
}

func (r *results) machine() string {
	c := r.config
	return fmt.Sprintf("Measured on %s, %s cores, %s/%s, with %s and Redis %s.\n", c["cpu"], c["cores"], c["goos"], c["goarch"], c["go"], c["redis"])
}

// growthTable pairs each Growth…/size=1x with its size=10x.
func (r *results) growthTable() string {
	table := header(1, "Work", "Usual size", "Ten times", "Growth")
	for _, name := range r.names {
		if work, ok := strings.CutSuffix(name, "/size=1x"); ok && strings.HasPrefix(name, "Growth") {
			small, large := r.median(name, seconds), r.median(work+"/size=10x", seconds)
			work = strings.Replace(strings.TrimPrefix(work, "Growth"), "/work=", ": ", 1)
			table += line(work, quantity(small, seconds), quantity(large, seconds), times(large/small))
		}
	}
	return table
}

// label writes a name such as "CostFeed/stores=sqlite/work=first-page", less its prefix,
// as "Feed, sqlite, first page".
func label(name, prefix string) string {
	var words []string
	for part := range strings.SplitSeq(strings.TrimPrefix(name, prefix), "/") {
		key, value, named := strings.Cut(part, "=")
		if _, err := strconv.Atoi(value); err == nil || !named {
			value = strings.TrimSpace(key + " " + value)
		}
		if value != "" {
			words = append(words, strings.ReplaceAll(value, "-", " "))
		}
	}
	return strings.Join(words, ", ")
}

// metricTable has a row for each benchmark that starts with prefix and reports the first
// of the units, and a column for each unit.
func (r *results) metricTable(prefix, title string, units ...string) string {
	table := header(1, append([]string{title}, units...)...)
	for _, name := range r.names {
		if !strings.HasPrefix(name, prefix) || r.samples[name][units[0]] == nil {
			continue
		}
		cells := []string{label(name, prefix)}
		for _, unit := range units {
			cell := ""
			if r.samples[name][unit] != nil {
				cell = figure(r.median(name, unit))
			}
			cells = append(cells, cell)
		}
		table += line(cells...)
	}
	return table
}

// listTable is for benchmarks that share no units. It has a row for each that starts with
// prefix, with all that it reports.
func (r *results) listTable(prefix, title string) string {
	table := header(2, title, "Measured")
	for _, name := range r.names {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		var figures []string
		for _, unit := range slices.Sorted(maps.Keys(r.samples[name])) {
			if value := r.median(name, unit); unit == seconds {
				figures = append(figures, quantity(value, unit))
			} else {
				figures = append(figures, unit+" "+figure(value))
			}
		}
		table += line(label(name, ""), strings.Join(figures, "; "))
	}
	return table
}
