// Package publicdata finds the public data sets and test vectors that some
// tests read. They are not part of the module; docs/testing.md lists them.
package publicdata

import (
	"compress/gzip"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Path returns the path of a file such as "points/airports.csv.gz" under the
// folder that GATHUNI_DATA names. It skips the test if that is unset.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("GATHUNI_DATA")
	if dir == "" {
		tb.Skipf("needs %s: set GATHUNI_DATA to the folder of public data", name)
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// Open returns the contents of a file, decompressed if its name ends in ".gz".
// The file is closed when the test ends.
func Open(tb testing.TB, name string) io.Reader {
	tb.Helper()
	f, err := os.Open(Path(tb, name))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = f.Close() })
	if !strings.HasSuffix(name, ".gz") {
		return f
	}
	r, err := gzip.NewReader(f)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// CSV returns the rows of a CSV file, each keyed by the names in its header.
func CSV(tb testing.TB, name string) []map[string]string {
	tb.Helper()
	records, err := csv.NewReader(Open(tb, name)).ReadAll()
	if err != nil || len(records) == 0 {
		tb.Fatalf("%s has no header and rows: %v", name, err)
	}
	rows := make([]map[string]string, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = make(map[string]string, len(record))
		for j, column := range records[0] {
			rows[i][column] = record[j]
		}
	}
	return rows
}
