package main

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/timeline"
)

// estimated returns the command's output with single spaces between its words.
func estimated(t *testing.T, args string) string {
	return strings.Join(strings.Fields(tour(t, strings.Fields("estimate "+args)...)), " ")
}

func TestEstimateFigures(t *testing.T) {
	for args, wants := range map[string][]string{
		"": {
			"New links a second 116 ", "at peak 347 ", "Redirects a second 11,574 ", "at peak 34,722 ", "17.4 MB/s",
			"Rows a day 5 GB", "Rows in all 9.12 TB", "Cache 5 GB", "alone 7 GB", "Postgres 71 GB", "18,250,000,000",
			"fits 6 ", "3,521,614,606,208", "modulo 1 in 193 ", "prefix 1 in 27.", "Text a year 3.65 TB", "1.16 MB/s",
			"Posts a second 69.4 ", "at peak 17,361 ", "each post 50 ", "5,208,333", "13,889", "post 200 s", "2.19 TB",
			"8.4 TB", "3.07 PB", "900 TB", "83.3 Gbit/s", "Raw 384 GB", "800 GB nodes: 13;", "2.9 TB nodes: 46;", "218 GB nodes: 4;",
			"Pings a second 25,000 ", "2.5 MB/s", "searches a second 60,000 ", "requests a second 11.1 ", "33.3 m",
			"1,080,000,000", "108 GB", "positions 10 MB",
		},
		"shortener -width 6":           {"56,800,235,584", "modulo 1 in 3.11 "},
		"shortener -width 5":           {"outnumber the codes"},
		"feed -users 1e6 -cap 100":     {"Raw 1.6 GB"},
		"-ping-seconds 1 -links 86400": {"Pings a second 100,000 ", "New links a second 1 "},
	} {
		out := estimated(t, args)
		for _, want := range wants {
			assert.Contains(t, out, want, args)
		}
		assert.NotContains(t, out, "%!")
	}
	assert.NotContains(t, estimated(t, "rides"), "shortener")
}

func TestEstimateStaysFinite(t *testing.T) {
	for _, args := range []string{
		"-links 1e-6 -years 1e-6 -width 10 -hot-share 0 -posts 1e-6 -cap 1 -requests 1e-6",
		"-links 1e15 -years 1e15 -link-bytes 1e15 -users 1e15 -cap 100000 -ping-seconds 1e-6",
	} {
		assert.NotRegexp(t, `NaN|Inf|∞| -\d`, estimated(t, args))
	}
}

func TestEstimateRefuses(t *testing.T) {
	for args, want := range map[string]string{
		"chat":                  "choose shortener, feed or rides",
		"feed rides":            "at most one lesson",
		"rides -links 5":        "not defined: -links",
		"rides -ping-seconds 0": "-ping-seconds: want a number from",
		"rides -drivers NaN":    "want a number",
		"rides -drivers Inf":    "want a number",
		"rides -drivers many":   "want a number",
		"feed -photo-share 70":  "from 0 to 1",
		"shortener -width 7.5":  "whole number from 5 to 10",
	} {
		var out strings.Builder
		assert.ErrorContains(t, run(t.Context(), strings.Fields("estimate "+args), &out), want)
		assert.Empty(t, out.String())
	}
}

func TestEstimatedCollisionsMatchRealPrefixes(t *testing.T) {
	const stored, probes, width = 10_000, 40_000, 3
	random := rand.NewChaCha8([32]byte{})
	prefix := func() string {
		var hash [16]byte
		_, _ = random.Read(hash[:]) // never fails
		return strings.TrimLeft(base62.EncodeBytes(hash[:]), "0")[:width]
	}
	taken := map[string]bool{}
	for range stored {
		taken[prefix()] = true
	}
	hits := 0.0
	for range probes {
		if taken[prefix()] {
			hits++
		}
	}
	assert.InEpsilon(t, hits/probes, prefixCollisions(stored, width), 0.04)
}

func TestEstimateMeasuresAList(t *testing.T) {
	perID, err := listBytes(timeline.DefaultCap)
	require.NoError(t, err)
	assert.InDelta(t, 8.5, perID, 0.5)
}
