package main_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func testFormPastes(t *testing.T, d *deployment) {
	const boundary = "boundary"
	user := newUser(t, d).With("Content-Type", "multipart/form-data; boundary="+boundary)
	form := func(fields ...string) []byte {
		var body bytes.Buffer
		w := multipart.NewWriter(&body)
		require.NoError(t, w.SetBoundary(boundary))
		for _, text := range fields {
			field, err := w.CreateFormFile("file", "notes.txt")
			require.NoError(t, err)
			_, err = io.WriteString(field, text)
			require.NoError(t, err)
		}
		require.NoError(t, w.Close())
		return body.Bytes()
	}
	largest := strings.Repeat("a", maxPaste)
	for _, text := range []string{"লেখা\r\n--\r\n", largest} {
		code := user.Post(t, pastes, form(text)).Want(http.StatusCreated).Field("code")
		assert.True(t, text == string(d.At(1).Get(t, "/"+code+"/raw").Want(http.StatusOK).Body))
	}
	user.Post(t, pastes, form(largest+"a")).Want(http.StatusRequestEntityTooLarge)
	assert.Contains(t, user.Post(t, pastes, form("one", "two")).Want(http.StatusBadRequest).Field("detail"), "one field")
	whole := form("some text")
	for _, bad := range [][]byte{form(), form(""), whole[:len(whole)-20], []byte("not a form")} {
		user.Post(t, pastes, bad).Want(http.StatusBadRequest)
	}
}

func testMissingBlob(t *testing.T, d *deployment) {
	code := newUser(t, d).Post(t, pastes, "text").Want(http.StatusCreated).Field("code")
	var key string
	require.NoError(t, d.DB(t).QueryRowContext(t.Context(), `SELECT blob_key FROM links WHERE code = $1`, code).Scan(&key))
	require.NoError(t, d.Blobs(t).Delete(t.Context(), key))
	assert.NotContains(t, d.At(1).Get(t, "/"+code+"/raw").Want(http.StatusServiceUnavailable).Field("detail"), "deleted")
}
