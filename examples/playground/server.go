package main

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"

	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/examples/playground/scene"
)

//go:embed page
var files embed.FS

// maxBodyBytes has room for scene.MaxActions of the longest actions.
const maxBodyBytes = 64 << 10

func newHandler() http.Handler {
	page := must.Get(fs.Sub(files, "page"))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'")
		http.ServeFileFS(w, r, page, "index.html")
	})
	mux.Handle("GET /assets/", http.StripPrefix("/assets", http.FileServerFS(page)))
	mux.HandleFunc("GET /scenes", func(w http.ResponseWriter, _ *http.Request) { reply(w, scene.All) })
	for _, s := range scene.All {
		mux.Handle("POST /scenes/"+s.Name, play(s))
	}
	return mux
}

// play answers a session with its latest frame.
func play(s scene.Scene) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var session scene.Session
		body := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		body.DisallowUnknownFields()
		if err := body.Decode(&session); err != nil {
			http.Error(w, "cannot read the session: "+err.Error(), http.StatusBadRequest)
			return
		}
		frame, err := s.Play(r.Context(), session)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply(w, frame)
	}
}

func reply[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the page has gone
}
