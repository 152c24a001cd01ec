// Command writer saves data in every stored format. scripts/write-fixtures builds it
// inside the released commit, so it uses the released API, and the data is the release's.
//
// The upgrade tests expect the values that are written here. What cannot be known in
// advance, such as random keys and times, goes into a JSON file beside the data.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var (
	ctx    = context.Background()
	secret = []byte("0123456789abcdef")
	// scratchName names the schema and prefixes the keys that are written to shared servers.
	scratchName = "gathunitest" + strings.ToLower(rand.Text())

	binaries, output string
)

func main() {
	binaries, output = os.Args[1], os.Args[2]
	writeSQLite()
	writePostgres()
	writeRedisNode()
	writeRedisCluster()
	writeRedisBudgets()
	writeRangeFile()
	writeTokens()
	writeKafkaRecords()
	writeShortener()
	writeFeed()
	writeRides()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func saveJSON(name string, v any) {
	text := must(json.MarshalIndent(v, "", " "))
	check(os.WriteFile(filepath.Join(output, name), append(text, '\n'), 0o644))
}

// saveFolder archives a temporary folder, and deletes it.
func saveFolder(name, folder string) {
	check(exec.Command("tar", "--owner=0", "--group=0", "-czf", filepath.Join(output, name), "-C", folder, ".").Run())
	check(os.RemoveAll(folder))
}
