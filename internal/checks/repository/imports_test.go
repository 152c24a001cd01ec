// Package repository_test checks the repository itself: its imports, docs and examples.
package repository_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module = "github.com/gathuni/gathuni/"
	root   = "../../.."
)

var repository = os.DirFS(root)

// primitives lists, for each primitive, the lower ones that it may import.
var primitives = map[string][]string{
	"base62":           nil,
	"events":           nil,
	"geo":              nil,
	"pagination":       nil,
	"ratelimit":        nil,
	"kgs":              {"base62"},
	"quadtree":         {"geo"},
	"counter":          {"events"},
	"timeline":         {"events"},
	"tripfsm":          {"events", "geo"},
	"geo/route":        {"geo"},
	"geo/surge":        {"events", "geo", "tripfsm"},
	"timeline/rank":    {"pagination", "timeline"},
	"tripfsm/dispatch": {"events", "geo", "geo/route", "tripfsm"},
}

var (
	coreModules = []string{
		"github.com/cespare/xxhash/v2", "github.com/google/btree", "github.com/mmcloughlin/geohash", "golang.org/x/sync",
	}
	testModules = []string{"github.com/stretchr/testify", "pgregory.net/rapid"}
)

func under(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return name == root || strings.HasPrefix(name, root+"/") })
}

// mayImport states the rules: imports point from examples to adapters to
// primitives, and a primitive brings no driver with it.
func mayImport(dir, imported string, inTest bool) bool {
	if first, _, _ := strings.Cut(imported, "/"); !strings.Contains(first, ".") {
		return imported != "C"
	}
	target, ours := strings.CutPrefix(imported, module)
	lower, fromPrimitive := primitives[dir]
	_, toPrimitive := primitives[target]
	switch {
	case under(dir, "examples", "bench", "internal/checks", "internal/faults"):
		return true
	case under(target, "internal/testkit") && !inTest && !under(dir, "internal/testkit", "adapters/storetest"):
		return false
	case under(dir, "adapters"):
		return !ours || !under(target, "examples", "bench") || inTest && target == "bench/workload"
	case under(dir, "internal"):
		return toPrimitive || under(target, "internal") || under(imported, coreModules...) || under(imported, testModules...)
	case !fromPrimitive:
		return false
	case !ours:
		return under(imported, coreModules...) || inTest && under(imported, testModules...)
	}
	return under(target, "internal") || slices.Contains(lower, target) || inTest && (toPrimitive || target == "bench/workload")
}

func TestImportsPointOneWay(t *testing.T) {
	checked := 0
	err := fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		source, err := fs.ReadFile(repository, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			require.NoError(t, err)
			assert.True(t, mayImport(path.Dir(name), imported, strings.HasSuffix(name, "_test.go")), "%s imports %s", name, imported)
			checked++
		}
		return nil
	})
	require.NoError(t, err)
	assert.Positive(t, checked)
}

func TestRulesRefuse(t *testing.T) {
	assert.False(t, mayImport("geo", module+"quadtree", false))
	assert.False(t, mayImport("kgs", module+"adapters/sqlstore", true))
	assert.False(t, mayImport("ratelimit", "github.com/redis/go-redis/v9", true))
	assert.False(t, mayImport("ratelimit", "github.com/stretchr/testify/assert", false))
	assert.False(t, mayImport("internal/ff1", "github.com/redis/go-redis/v9", false))
	assert.False(t, mayImport("adapters/sqlstore", module+"examples/tour", false))
	assert.False(t, mayImport("util", module+"geo", false))
}

func TestRootModuleHasNoReplace(t *testing.T) {
	mod, err := fs.ReadFile(repository, "go.mod")
	require.NoError(t, err)
	assert.NotContains(t, string(mod), "replace")
}
