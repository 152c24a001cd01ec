package repository_test

import (
	"go/doc/comment"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// files returns the text of every file in the repository with the extension.
func files(t *testing.T, extension string) map[string]string {
	texts := map[string]string{}
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != extension {
			return err
		}
		text, err := fs.ReadFile(repository, name)
		texts[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return err
	}))
	require.NotEmpty(t, texts)
	return texts
}

// statements returns the lines of source without comments, blank lines or layout.
func statements(source string) (lines []string) {
	for line := range strings.Lines(source) {
		code, _, _ := strings.Cut(" "+strings.TrimSpace(line), " //")
		if code = strings.Join(strings.Fields(code), " "); code != "" && code != "..." {
			lines = append(lines, code)
		}
	}
	return lines
}

// within reports whether source has the snippet's lines in order. It may have
// others between them, such as the error checks that a snippet leaves out.
func within(snippet, source []string) bool {
	for _, line := range source {
		if len(snippet) > 0 && line == snippet[0] {
			snippet = snippet[1:]
		}
	}
	return len(snippet) == 0
}

// TestSnippetsAreCompiled holds each piece of Go in a page or a doc comment to a
// file that the tests compile.
func TestSnippetsAreCompiled(t *testing.T) {
	snippets := map[string]string{} // to where each is
	fenced := regexp.MustCompile("(?s)```go\n(.*?)```")
	for name, page := range files(t, ".md") {
		for _, block := range fenced.FindAllStringSubmatch(page, -1) {
			snippets[block[1]] = name
		}
	}
	var sources [][]string
	for name, source := range files(t, ".go") {
		sources = append(sources, statements(source))
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments)
		require.NoError(t, err)
		for _, group := range file.Comments {
			for _, block := range new(comment.Parser).Parse(group.Text()).Content {
				if code, ok := block.(*comment.Code); ok && (strings.Contains(code.Text, " := ") || strings.Contains(code.Text, "func ")) {
					snippets[code.Text] = name
				}
			}
		}
	}
	require.NotEmpty(t, snippets)
	for snippet, name := range snippets {
		lines := statements(snippet)
		assert.True(t, slices.ContainsFunc(sources, func(source []string) bool { return within(lines, source) }),
			"no Go file has this snippet of %s:\n%s", name, snippet)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):]+?)(?:#([^)]*))?\)`)
	punctuation := regexp.MustCompile(`[^\pL\pM\pN _-]`)
	pages := files(t, ".md")
	for name, page := range pages {
		for _, found := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(page, ""), -1) {
			target, anchor := path.Join(path.Dir(name), found[1]), found[2]
			if own, ok := strings.CutPrefix(found[1], "#"); ok {
				target, anchor = name, own
			}
			_, err := fs.Stat(repository, target)
			if !assert.NoError(t, err, name) || anchor == "" || pages[target] == "" {
				continue
			}
			var anchors []string
			for line := range strings.Lines(pages[target]) {
				if strings.HasPrefix(line, "#") {
					heading := strings.TrimSpace(punctuation.ReplaceAllString(strings.ToLower(line), ""))
					anchors = append(anchors, strings.ReplaceAll(heading, " ", "-"))
				}
			}
			assert.Contains(t, anchors, anchor, name)
		}
	}
}

func TestGuaranteesNameRealTests(t *testing.T) {
	declared := map[string]bool{}
	declaration := regexp.MustCompile(`(?m)^func (\w+)\(`)
	for _, source := range files(t, ".go") {
		for _, found := range declaration.FindAllStringSubmatch(source, -1) {
			declared[found[1]] = true
		}
	}
	for _, name := range regexp.MustCompile(`\b(Test|Fuzz)[A-Z]\w+`).FindAllString(files(t, ".md")["docs/guarantees.md"], -1) {
		assert.True(t, declared[name], "docs/guarantees.md names %s", name)
	}
}
