package scene

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gathuni/gathuni/examples/internal/must"
)

// The page shows no copy of the code. A function that is worth reading starts with a call
// of show, which looks at the call stack and cuts that function from these files.
//
//go:embed keys.go geohash.go quadtree.go feed.go counters.go limits.go trips.go
var sources embed.FS

const showCall = "s.show()"

// An Excerpt is a function that ran, without its call of show.
type Excerpt struct {
	File  string
	Lines []SourceLine
	// Running is the number of the line that made a store's latest call, or 0.
	Running int
}

// A SourceLine is a line of an [Excerpt], with its number in the file.
type SourceLine struct {
	Number int
	Text   string
}

func (e Excerpt) has(line int) bool {
	return e.Lines[0].Number <= line && line <= e.Lines[len(e.Lines)-1].Number
}

// excerpts returns the functions that call show, by file.
var excerpts = sync.OnceValue(func() map[string][]Excerpt {
	byFile := map[string][]Excerpt{}
	for _, name := range must.Get(fs.Glob(sources, "*.go")) {
		source := must.Get(sources.ReadFile(name))
		lines := strings.Split(string(source), "\n")
		positions := token.NewFileSet()
		for _, decl := range must.Get(parser.ParseFile(positions, name, source, parser.ParseComments)).Decls {
			function, ok := decl.(*ast.FuncDecl)
			if !ok || function.Doc == nil {
				continue
			}
			excerpt, shown := Excerpt{File: name}, false
			for n := positions.Position(function.Doc.Pos()).Line; n <= positions.Position(function.End()).Line; n++ {
				if strings.TrimSpace(lines[n-1]) == showCall {
					shown = true
				} else {
					excerpt.Lines = append(excerpt.Lines, SourceLine{n, lines[n-1]})
				}
			}
			if shown {
				byFile[name] = append(byFile[name], excerpt)
			}
		}
	}
	return byFile
})

// show puts on the page each function on the call stack that calls show, outermost first.
func (s *stage) show() {
	if !s.recording {
		return
	}
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	own, more := frames.Next()
	var stack []Excerpt
	for more {
		var frame runtime.Frame
		frame, more = frames.Next()
		folder, file := path.Split(frame.File)
		for _, e := range excerpts()[file] {
			if path.Clean(folder) != path.Dir(own.File) || !e.has(frame.Line) {
				continue
			}
			if slices.ContainsFunc(e.Lines, func(l SourceLine) bool { return l.Number == frame.Line }) {
				e.Running = frame.Line
			}
			stack = append(stack, e)
		}
	}
	for _, e := range slices.Backward(stack) {
		i := slices.IndexFunc(s.frame.Code, func(old Excerpt) bool { return old.File == e.File && old.has(e.Lines[0].Number) })
		if i < 0 {
			s.frame.Code = append(s.frame.Code, e)
		} else {
			s.frame.Code[i] = e
		}
	}
}
