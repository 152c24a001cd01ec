package blob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

type bucket struct {
	client       *minio.Client
	name, prefix string
}

// OpenS3 returns the store at http(s)://KEY:SECRET@HOST/BUCKET[/FOLDER][?region=],
// and creates the bucket if it is missing. Without KEY:SECRET it reads
// AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The region defaults to us-east-1.
func OpenS3(ctx context.Context, address string) (Store, error) {
	malformed := fmt.Errorf("%w: the URL must be like https://KEY:SECRET@HOST/BUCKET, with a / in the secret as %%2F", ErrInvalid)
	u, err := url.Parse(address) // its error would quote the secret
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, malformed
	}
	key, secret, session := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")
	if u.User != nil {
		key, session = u.User.Username(), ""
		secret, _ = u.User.Password()
	}
	if key == "" || secret == "" {
		return nil, fmt.Errorf("%w: put KEY:SECRET@ in the URL, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", ErrInvalid)
	}
	b := &bucket{}
	if b.name, b.prefix, _ = strings.Cut(strings.Trim(u.Path, "/"), "/"); b.prefix != "" {
		b.prefix += "/"
	}
	// With fixed credentials and a region, the client talks only to this endpoint.
	region := cmp.Or(u.Query().Get("region"), "us-east-1")
	transport, err := minio.DefaultTransport(u.Scheme == "https")
	if err != nil {
		return nil, err
	}
	transport.DialContext = dialWatched
	b.client, err = minio.New(u.Host, &minio.Options{
		Creds: credentials.NewStaticV4(key, secret, session), Secure: u.Scheme == "https", Region: region, MaxRetries: 3, Transport: transport,
	})
	if err != nil || b.name == "" {
		return nil, malformed
	}
	exists, err := b.client.BucketExists(ctx, b.name)
	if err == nil && !exists {
		err = b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{Region: region})
	}
	if err != nil && minio.ToErrorResponse(err).Code != minio.BucketAlreadyOwnedByYou {
		return nil, fmt.Errorf("blob: bucket %s: %w", b.name, err)
	}
	return b, nil
}

// Put gathers the object in a temporary file, so that a slow sender holds neither
// memory nor a connection to S3.
func (b *bucket) Put(ctx context.Context, key string, r io.Reader, headers Headers) (int64, error) {
	if err := errors.Join(checkKey(key), ctx.Err()); err != nil {
		return 0, err
	}
	temp, err := os.CreateTemp("", "gathuni-blob")
	if err != nil {
		return 0, err
	}
	if os.Remove(temp.Name()) != nil { // now, so that a crash leaves nothing; Windows must wait
		defer os.Remove(temp.Name())
	}
	defer temp.Close()
	size, err := io.Copy(temp, r)
	if err == nil {
		_, err = b.client.PutObject(ctx, b.name, b.prefix+key, io.NewSectionReader(temp, 0, size), size, minio.PutObjectOptions{
			ContentType: headers.ContentType, CacheControl: headers.CacheControl, DisableMultipart: true,
		})
	}
	if err != nil {
		return 0, fmt.Errorf("blob: put %s: %w", key, err)
	}
	return size, nil
}

func (b *bucket) Open(ctx context.Context, key string) (io.ReadSeekCloser, Info, error) {
	if err := checkKey(key); err != nil {
		return nil, Info{}, err
	}
	object, err := b.client.GetObject(ctx, b.name, b.prefix+key, minio.GetObjectOptions{})
	if err != nil {
		return nil, Info{}, err
	}
	info, err := object.Stat()
	if err != nil {
		object.Close()
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			err = ErrNotFound
		}
		return nil, Info{}, err
	}
	return object, Info{key, info.Size, info.LastModified}, nil
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	return b.client.RemoveObject(ctx, b.name, b.prefix+key, minio.RemoveObjectOptions{})
}

func (b *bucket) List(ctx context.Context, folder string) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		if err := errors.Join(checkKey(folder), ctx.Err()); err != nil {
			yield(Info{}, err)
			return
		}
		for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + folder + "/", Recursive: true}) {
			if !yield(Info{strings.TrimPrefix(object.Key, b.prefix), object.Size, object.LastModified}, object.Err) || object.Err != nil {
				return
			}
		}
		if err := ctx.Err(); err != nil { // the client ends a cancelled list silently
			yield(Info{}, err)
		}
	}
}
