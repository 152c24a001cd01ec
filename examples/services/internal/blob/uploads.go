package blob

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/web"
)

// Uploads signs URLs that each let their holder PUT one object of one size. A URL
// works any number of times until it expires, so never publish the object itself.
//
// S3 takes its uploads directly. For a folder, serve [Uploads.Receive] at its path.
type Uploads struct {
	store  Store
	path   string
	secret []byte
}

// NewUploads returns the uploads to a store. A folder's URLs are path and then the
// key, signed with secret.
func NewUploads(store Store, path string, secret []byte) *Uploads {
	return &Uploads{store, path, secret}
}

// URL returns where to PUT exactly size bytes for the next while. It is absolute for
// S3, and for a folder it is a path on this service.
func (u *Uploads) URL(ctx context.Context, key string, size int64, while time.Duration) (*url.URL, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	length := strconv.FormatInt(size, 10)
	if b, ok := u.store.(*bucket); ok {
		// Unless the length is signed, S3 takes a body of any size.
		return b.client.PresignHeader(ctx, http.MethodPut, b.name, b.prefix+key, while, nil, http.Header{"Content-Length": {length}})
	}
	expires := strconv.FormatInt(time.Now().Add(while).Unix(), 10)
	query := url.Values{"size": {length}, "expires": {expires}, "signature": {u.sign(key, length, expires)}}
	return &url.URL{Path: u.path + key, RawQuery: query.Encode()}, nil
}

func (u *Uploads) sign(key, size, expires string) string {
	mac := hmac.New(sha256.New, u.secret)
	fmt.Fprintf(mac, "v1 %q %q %q", key, size, expires)
	return hex.EncodeToString(mac.Sum(nil))
}

// Receive takes a PUT to a folder's URL. Like S3, it answers 200, or 403 to anything
// but what was signed.
func (u *Uploads) Receive(_ http.ResponseWriter, r *http.Request) error {
	key, query := strings.TrimPrefix(r.URL.Path, u.path), r.URL.Query()
	size, expires := query.Get("size"), query.Get("expires")
	if !hmac.Equal([]byte(query.Get("signature")), []byte(u.sign(key, size, expires))) {
		return web.Errorf(http.StatusForbidden, "the upload URL is not one that this service signed")
	}
	if end, err := strconv.ParseInt(expires, 10, 64); err != nil || time.Now().Unix() > end {
		return web.Errorf(http.StatusForbidden, "the upload URL has expired; ask for another")
	}
	if strconv.FormatInt(r.ContentLength, 10) != size {
		return web.Errorf(http.StatusForbidden, "the upload URL is for a Content-Length of exactly %s", size)
	}
	_, err := u.store.Put(r.Context(), key, r.Body, Headers{})
	return err
}
