package main_test

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/events"
	"github.com/gathuni/gathuni/examples/services/feed/media"
	"github.com/gathuni/gathuni/examples/services/internal/blob"
	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

// mediaPhoto returns a JPEG that is white on the left, with EXIF that says to turn it
// clockwise, and a location in both EXIF and XMP.
func mediaPhoto(t *testing.T, width, height int) []byte {
	img := image.NewGray(image.Rect(0, 0, width, height))
	for y := range height {
		copy(img.Pix[y*width:], bytes.Repeat([]byte{255}, width/2))
	}
	var out bytes.Buffer
	require.NoError(t, jpeg.Encode(&out, img, nil))
	file := out.Bytes()
	for _, body := range []string{
		"http://ns.adobe.com/xap/1.0/\x00<exif:GPSLatitude>Banani</exif:GPSLatitude>",
		"Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x02" +
			"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00" + // orientation 6
			"\x88\x25\x00\x04\x00\x00\x00\x01\x00\x00\x00\x26\x00\x00\x00\x00" + // where the GPS directory is
			"\x00\x01\x00\x1c\x00\x07\x00\x00\x00\x06\x00\x00\x00\x38\x00\x00\x00\x00Banani",
	} {
		file = slices.Insert(file, 2, append(binary.BigEndian.AppendUint16([]byte{0xff, 0xe1}, uint16(len(body)+2)), body...)...)
	}
	return file
}

type mediaUser struct {
	servicetest.Client
	t *testing.T
}

func mediaSignUp(t *testing.T, in *servicetest.Instance, name string) mediaUser {
	return mediaUser{in.As(in.Post(t, "/v1/users", servicetest.JSON{"name": name}).Want(201).Field("token")), t}
}

func (u mediaUser) sign(size int) (id, target string) {
	r := u.Post(u.t, "/v1/media/upload-url", servicetest.JSON{"size": size}).Want(200)
	require.EqualValues(u.t, 900, servicetest.Decode[servicetest.JSON](r)["expires_in"])
	return r.Field("media_id"), r.Field("upload_url")
}

func (u mediaUser) upload(file []byte) (id, target string) {
	id, target = u.sign(len(file))
	require.Equal(u.t, 200, mediaSend(u.t, http.MethodPut, target, file).Status)
	return id, target
}

func (u mediaUser) attach(ids ...string) *servicetest.Response {
	return u.Post(u.t, "/v1/posts", servicetest.JSON{"caption": "", "media_ids": ids})
}

func (u mediaUser) settled(post string) (images []media.Image) {
	servicetest.Eventually(u.t, maxLag, "the images settle", func() bool {
		images = servicetest.Decode[struct{ Images []media.Image }](u.Get(u.t, "/v1/posts/"+post).Want(200)).Images
		return !slices.ContainsFunc(images, func(i media.Image) bool { return !i.Settled() })
	})
	return images
}

// mediaSend makes a request with no token, as an uploader or a CDN does.
func mediaSend(t *testing.T, method, target string, body []byte) servicetest.Response {
	request, err := http.NewRequestWithContext(t.Context(), method, target, bytes.NewReader(body))
	require.NoError(t, err)
	answer, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	body, err = io.ReadAll(answer.Body)
	require.NoError(t, err)
	return servicetest.Response{Status: answer.StatusCode, Header: answer.Header, Body: body}
}

func mediaPaths(i media.Image) []string { return []string{i.ThumbnailURL, i.MediumURL, i.OriginalURL} }

// mediaAwait waits until a folder of the store holds exactly the files at paths.
func mediaAwait(t *testing.T, store blob.Store, folder string, paths ...string) {
	t.Helper()
	slices.Sort(paths)
	servicetest.Eventually(t, maxLag, fmt.Sprint(folder, " holds ", paths), func() bool {
		var found []string
		for info, err := range store.List(t.Context(), folder) {
			require.NoError(t, err)
			found = append(found, "/"+info.Key)
		}
		slices.Sort(found)
		return slices.Equal(found, paths)
	})
}

func TestMedia(t *testing.T) {
	onBoth(t, []string{"-cleanup-interval=100ms"}, nil, func(t *testing.T, d *servicetest.Deployment) {
		rafiq, trisha, store := mediaSignUp(t, d.At(0), "rafiq"), mediaSignUp(t, d.At(1), "trisha"), d.Blobs(t)
		photo := mediaPhoto(t, 1600, 1200)
		for size, status := range map[int]int{0: 400, -1: 400, media.MaxUploadBytes: 200, media.MaxUploadBytes + 1: 413} {
			rafiq.Post(t, "/v1/media/upload-url", servicetest.JSON{"size": size}).Want(status)
		}

		id, target := rafiq.sign(len(photo))
		require.Equal(t, 403, mediaSend(t, http.MethodPut, target, photo[1:]).Status)
		require.Equal(t, 403, mediaSend(t, http.MethodPut, target, append(photo, 0)).Status)
		rafiq.attach(id).Want(400)
		require.Equal(t, 200, mediaSend(t, http.MethodPut, target, photo).Status)
		raw, err := url.Parse(target)
		require.NoError(t, err)
		for _, at := range []string{target, rafiq.URL + "/media/uploads/" + path.Base(raw.Path), rafiq.URL + "/media/" + id + "/..%2f..%2fuploads%2f" + path.Base(raw.Path)} {
			require.Contains(t, []int{403, 404, 405}, mediaSend(t, http.MethodGet, at, nil).Status, "an upload is never served")
		}
		trisha.attach(id).Want(403)
		for _, ids := range [][]string{{id, id}, {id, "7"}, {"x"}} {
			rafiq.attach(ids...).Want(400)
		}

		text, _ := rafiq.upload([]byte("<html>not a photo</html>"))
		huge, _ := rafiq.upload([]byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"))
		cut, _ := rafiq.upload(photo[:len(photo)/2])
		post := rafiq.attach(cut, id, huge, text).Want(201).Field("post_id")
		rafiq.attach(id).Want(409)
		images := rafiq.settled(post)
		for i, reason := range map[int]string{0: "cut short", 2: "65535 by 65535", 3: "not a JPEG"} {
			require.Equal(t, "rejected", images[i].Status)
			require.Contains(t, images[i].Reason, reason)
			require.Empty(t, images[i].OriginalURL)
		}
		ready := images[1]
		require.Equal(t, []any{id, "ready", 1200, 1600}, []any{ready.MediaID, ready.Status, ready.Width, ready.Height})
		published := map[string][]byte{}
		for i, at := range mediaPaths(ready) {
			got := mediaSend(t, http.MethodGet, trisha.URL+at, nil)
			require.Equal(t, 200, got.Status)
			require.Equal(t, "image/jpeg", got.Header.Get("Content-Type"))
			require.Equal(t, "public, max-age=3600, must-revalidate", got.Header.Get("Cache-Control"))
			for _, trace := range []string{"Exif", "adobe", "Banani"} {
				require.False(t, bytes.Contains(got.Body, []byte(trace)), "%s holds %s", at, trace)
			}
			img, err := jpeg.Decode(bytes.NewReader(got.Body))
			require.NoError(t, err)
			size := img.Bounds().Size()
			require.Equal(t, []image.Point{{240, 320}, {810, 1080}, {1200, 1600}}[i], size)
			require.Greater(t, color.GrayModel.Convert(img.At(size.X-1, 0)).(color.Gray).Y, uint8(240), "the left is now the top")
			published[at] = got.Body
		}
		mediaAwait(t, store, "uploads")

		// Replace the upload, crash, and have the event come again.
		other := append(mediaPhoto(t, 64, 64), photo...)[:len(photo)]
		require.Equal(t, 200, mediaSend(t, http.MethodPut, target, other).Status)
		db := d.DB(t)
		later, _ := rafiq.upload(photo)
		d.At(0).Kill()
		mediaRedeliver(t, d, db, id)
		d.At(0).Restart(t)
		second := rafiq.attach(later).Want(201).Field("post_id")
		kept := rafiq.settled(second)[0]
		servicetest.Eventually(t, maxLag, "the outbox empties", func() bool { return mediaCount(t, db, `gathuni_outbox`) == 0 })
		require.Equal(t, images, rafiq.settled(post))
		for at, want := range published {
			require.Equal(t, want, mediaSend(t, http.MethodGet, rafiq.URL+at, nil).Body)
		}

		// The last sweep comes once no URL can write any more.
		mediaExec(t, db, `UPDATE media SET sweep_at = 1, quiet_at = 1 WHERE post_id IS NOT NULL`)
		mediaAwait(t, store, "uploads")
		mediaAwait(t, store, "media", append(mediaPaths(ready), mediaPaths(kept)...)...)

		rafiq.Do(t, http.MethodDelete, "/v1/posts/"+post, nil).Want(204)
		require.Equal(t, 404, mediaSend(t, http.MethodGet, trisha.URL+ready.MediumURL, nil).Status)
		rafiq.attach(id).Want(400)
		mediaAwait(t, store, "media", mediaPaths(kept)...)
		mediaExec(t, db, `UPDATE media SET sweep_at = 1, quiet_at = 1 WHERE status = 'deleted'`)
		servicetest.Eventually(t, maxLag, "the rows go", func() bool { return mediaCount(t, db, `media WHERE status = 'deleted'`) == 0 })
	})
}

func mediaExec(t *testing.T, db *sql.DB, statement string) {
	_, err := db.ExecContext(t.Context(), statement)
	require.NoError(t, err)
}

func mediaCount(t *testing.T, db *sql.DB, from string) (n int) {
	require.NoError(t, db.QueryRowContext(t.Context(), `SELECT count(*) FROM `+from).Scan(&n))
	return n
}

// mediaRedeliver puts a photo's event in the outbox again.
func mediaRedeliver(t *testing.T, d *servicetest.Deployment, db *sql.DB, id string) {
	dialect := sqlstore.SQLite
	if d.Flags["postgres"] != "" {
		dialect = sqlstore.Postgres
	}
	store, err := sqlstore.New(db, dialect, nil)
	require.NoError(t, err)
	outbox, err := store.Outbox(t.Context())
	require.NoError(t, err)
	event, err := events.New("media", id, "media_attached", servicetest.JSON{"version": 1, "media_id": id})
	require.NoError(t, err)
	require.NoError(t, outbox.Publish(t.Context(), event))
}

// Each upload is attached twice at about the moment that it expires.
func TestMediaCleanupRacesAttach(t *testing.T) {
	const ttl = time.Second
	onBoth(t, []string{"-cleanup-interval=5ms", "-upload-ttl=" + ttl.String()}, nil, func(t *testing.T, d *servicetest.Deployment) {
		jamal, photo, store := mediaSignUp(t, d.At(0), "jamal"), mediaPhoto(t, 16, 16), d.Blobs(t)
		answers := make([][2]*servicetest.Response, 30)
		var racing sync.WaitGroup
		for i := range answers {
			due := time.Now().Add(ttl + time.Duration(i-10)*10*time.Millisecond)
			id, _ := jamal.upload(photo)
			for j := range 2 {
				racing.Go(func() {
					time.Sleep(time.Until(due))
					answers[i][j], _ = jamal.Try(t, http.MethodPost, "/v1/posts", servicetest.JSON{"media_ids": []string{id}})
				})
			}
		}
		forgotten, _ := jamal.upload(photo)
		racing.Wait()
		var paths []string
		for _, pair := range answers {
			require.NotContains(t, pair, (*servicetest.Response)(nil))
			slices.SortFunc(pair[:], func(a, b *servicetest.Response) int { return a.Status - b.Status })
			if pair[0].Status != 201 {
				pair[0].Want(400)
				pair[1].Want(400)
				continue
			}
			pair[1].Want(409)
			got := jamal.settled(pair[0].Field("post_id"))[0]
			require.Equal(t, "ready", got.Status, got.Reason)
			paths = append(paths, mediaPaths(got)...)
		}
		t.Logf("%d of %d attaches won", len(paths)/3, len(answers))
		// An upload that landed after its row expired waits for the last sweep.
		db := d.DB(t)
		servicetest.Eventually(t, maxLag, "the rest expire", func() bool { return mediaCount(t, db, `media WHERE status = 'waiting'`) == 0 })
		mediaExec(t, db, `UPDATE media SET sweep_at = 1, quiet_at = 1`)
		mediaAwait(t, store, "uploads")
		mediaAwait(t, store, "media", paths...)
		jamal.attach(forgotten).Want(400)
	})
}

func TestMediaSurvivesACrash(t *testing.T) {
	t.Parallel()
	d := servicetest.Embedded(t, "-cleanup-interval=100ms")
	in := d.Start()
	rafiq, db, store := mediaSignUp(t, in, "rafiq"), d.DB(t), d.Blobs(t)
	id, _ := rafiq.upload(mediaPhoto(t, 4000, 3000))
	deadly, _ := rafiq.upload(mediaPhoto(t, 16, 16))
	mediaExec(t, db, `UPDATE media SET crashes = 5 WHERE id = `+deadly)
	_, err := store.Put(t.Context(), "media/"+id+"/medium-0.jpg", strings.NewReader("left by an earlier attempt"), blob.Headers{})
	require.NoError(t, err)
	post := rafiq.attach(id, deadly).Want(201).Field("post_id")
	servicetest.Eventually(t, maxLag, "the work starts", func() bool {
		return mediaCount(t, db, `media WHERE (crashes > 0 OR status = 'ready') AND id = `+id) == 1
	})
	in.Restart(t)
	images := rafiq.settled(post)
	require.Equal(t, []string{"ready", "rejected"}, []string{images[0].Status, images[1].Status})
	mediaAwait(t, store, "media", mediaPaths(images[0])...)
}

func TestMediaOnACDN(t *testing.T) {
	t.Parallel()
	const cdn = "https://cdn.example/feed"
	require.Contains(t, servicetest.Embedded(t).Refused(t, "-cdn=cdn.example"), "https://HOST")
	d := servicetest.Embedded(t, "-cdn="+cdn+"/").WithS3()
	rafiq := mediaSignUp(t, d.Start(), "rafiq")
	id, target := rafiq.upload(mediaPhoto(t, 16, 16))
	bucket, err := url.Parse(target)
	require.NoError(t, err)
	policy := rafiq.Get(t, "/").Header.Get("Content-Security-Policy")
	require.Contains(t, policy, "https://cdn.example")
	require.Contains(t, policy, bucket.Host)

	for _, at := range mediaPaths(rafiq.settled(rafiq.attach(id).Want(201).Field("post_id"))[0]) {
		key, onCDN := strings.CutPrefix(at, cdn+"/")
		require.True(t, onCDN, at)
		file, _, err := d.Blobs(t).Open(t.Context(), key)
		require.NoError(t, err)
		info, err := file.(*minio.Object).Stat()
		require.NoError(t, err)
		require.NoError(t, file.Close())
		require.Equal(t, "image/jpeg", info.ContentType)
		require.Equal(t, "public, max-age=3600, must-revalidate", info.Metadata.Get("Cache-Control"))
	}
}
