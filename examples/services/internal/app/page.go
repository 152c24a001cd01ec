package app

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/cespare/xxhash/v2"
)

//go:embed assets
var assets embed.FS

// contentTypes lists what a page may be made of. It is fixed because the system's
// own table can call a script plain text, which browsers then refuse to run.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
	".png":  "image/png",
}

// ServePage serves index.html of files at "/", and its scripts, styles and images,
// with the shared ones, under "/assets/". Other HTML files are the
// service's own templates and are not served. Each file has an exact route, which
// cannot conflict with a wildcard such as "/{code}/raw".
func (a *App) ServePage(files fs.FS) {
	shared, _ := fs.Sub(assets, "assets")
	a.setupErr = errors.Join(a.setupErr, a.serveFile("GET /{$}", files, "index.html"), a.serveAssets(shared), a.serveAssets(files))
}

// AllowOrigin lets the page show images from, and upload to, the host of an absolute
// URL, such as a CDN's or a bucket's. A relative URL needs no leave. Call it in Setup.
func (a *App) AllowOrigin(rawURL string) {
	u, err := url.Parse(rawURL)
	if err != nil {
		a.setupErr = errors.Join(a.setupErr, fmt.Errorf("origin for the page: %w", errors.Unwrap(err)))
	} else if u.Host != "" {
		a.origins += " " + u.Scheme + "://" + u.Host
	}
}

// PageHeaders marks a response as HTML that may run no inline script or style, load
// nothing from outside and appear in no frame.
func (a *App) PageHeaders(w http.ResponseWriter) {
	h := w.Header()
	h.Set("Content-Type", contentTypes[".html"])
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; "+
		"img-src 'self' data: blob:"+a.origins+"; connect-src 'self'"+a.origins+"; "+
		"base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
}

func (a *App) serveAssets(files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if ext := path.Ext(name); err != nil || ext == ".html" || contentTypes[ext] == "" {
			return err
		}
		return a.serveFile("GET /assets/"+name, files, name)
	})
}

func (a *App) serveFile(pattern string, files fs.FS, name string) error {
	body, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	etag := fmt.Sprintf(`"%x"`, xxhash.Sum64(body))
	a.Handle(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.PageHeaders(w)
		w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}))
	return nil
}

// ServeOpenAPI serves openapi.yaml of files.
func (a *App) ServeOpenAPI(files fs.FS) {
	a.Route("GET /openapi.yaml", func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Content-Type", "application/yaml")
		http.ServeFileFS(w, r, files, "openapi.yaml")
		return nil
	})
}
