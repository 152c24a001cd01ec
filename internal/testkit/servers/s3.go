package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"path/filepath"
)

// LaunchS3 starts MinIO with one bucket. Its URL is http://KEY:SECRET@HOST/BUCKET.
func LaunchS3(ctx context.Context) (*Server, error) {
	s, err := newServer("minio")
	if err != nil {
		return nil, err
	}
	secret := rand.Text()
	s.URL = "http://gathuni:" + secret + "@" + s.Addr + "/gathuni"
	s.args = []string{"minio", "server", "--quiet", "--address", s.Addr, "--certs-dir", "certs", "data"}
	s.env = []string{
		"MINIO_ROOT_USER=gathuni", "MINIO_ROOT_PASSWORD=" + secret,
		"MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off",
	}
	s.ready = func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.Addr+"/minio/health/cluster", nil)
		if err != nil {
			return err
		}
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	}
	// MinIO takes a folder on its drive for a bucket.
	return s.launch(ctx, os.MkdirAll(filepath.Join(s.Dir, "data", "gathuni"), 0o700))
}
