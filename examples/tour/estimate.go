package main

import (
	"flag"
	"fmt"
	"math"
	"strconv"
)

const (
	secondsADay = 86_400
	daysAYear   = 365

	// Assumptions stay between these, so no sum overflows or divides by zero.
	minAssumption = 1e-6
	maxAssumption = 1e15
)

// estimate prints the sums of the lesson that args starts with, or of all three.
func estimate(args []string, out printer) error {
	chosen, args, err := chooseChapters(args)
	if err != nil {
		return err
	}
	flags := flag.NewFlagSet("tour estimate [shortener|feed|rides]", flag.ContinueOnError)
	var sums []func(printer) error
	for _, e := range chosen {
		sums = append(sums, e.assume(assumptions{flags}))
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; name at most one lesson, before the flags", flags.Arg(0))
	}
	for _, sum := range sums {
		if err := sum(out); err != nil {
			return err
		}
	}
	return nil
}

// assumptions declares flags that refuse a number which makes no sense.
type assumptions struct{ flags *flag.FlagSet }

func (a assumptions) amount(p *float64, name string, value float64, usage string) {
	a.between(p, name, value, minAssumption, maxAssumption, usage)
}

func (a assumptions) between(p *float64, name string, value, low, high float64, usage string) {
	*p = value
	a.flags.Var(&assumption{value: p, low: low, high: high}, name, usage)
}

func (a assumptions) whole(p *float64, name string, value, low, high float64, usage string) {
	*p = value
	a.flags.Var(&assumption{value: p, low: low, high: high, whole: true}, name, usage)
}

// An assumption is the [flag.Value] of one number.
type assumption struct {
	value     *float64
	low, high float64
	whole     bool
}

func (a *assumption) String() string {
	if a.value == nil { // package flag asks a zero value too
		return ""
	}
	return strconv.FormatFloat(*a.value, 'f', -1, 64)
}

func (a *assumption) Set(text string) error {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(v) || v < a.low || v > a.high {
		return fmt.Errorf("want a number from %g to %g", a.low, a.high)
	}
	if a.whole && v != math.Trunc(v) {
		return fmt.Errorf("want a whole number from %g to %g", a.low, a.high)
	}
	*a.value = v
	return nil
}

// figure writes n whole, or to three significant digits if it is under 100.
func figure(n float64) string {
	if n >= 100 {
		return english.Sprintf("%.0f", n)
	}
	return strconv.FormatFloat(n, 'g', 3, 64)
}

// inUnits writes n with a decimal prefix, as in "8.4 TB".
func inUnits(n float64, unit string) string {
	prefixes := []string{"", "K", "M", "G", "T", "P", "E"}
	for n >= 999.5 && len(prefixes) > 1 {
		n /= 1000
		prefixes = prefixes[1:]
	}
	return figure(n) + " " + prefixes[0] + unit
}

func inBytes(n float64) string { return inUnits(n, "B") }

// sum prints a result and its working. Each %s in working takes an operand.
func (p printer) sum(what, result, working string, operands ...float64) {
	figures := make([]any, len(operands))
	for i, n := range operands {
		figures[i] = figure(n)
	}
	p.line("%-28s %17s   %s", what, result, fmt.Sprintf(working, figures...))
}
