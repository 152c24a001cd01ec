package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxBodyBytes limits a JSON request.
const MaxBodyBytes = 64 << 10

// ReadJSON decodes the request's body. It refuses unknown fields, so that a
// misspelt one is not silently ignored.
func ReadJSON[T any](w http.ResponseWriter, r *http.Request) (T, error) {
	var v T
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return v, err
	}
	if err != nil || !utf8.Valid(body) {
		return v, Errorf(http.StatusBadRequest, "the body is cut short or is not UTF-8")
	}
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&v)
	wrongType, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !bytes.HasPrefix(body, []byte("{")):
		return v, Errorf(http.StatusBadRequest, "the body must be a JSON object")
	case isWrongType:
		return v, Errorf(http.StatusBadRequest, "%s cannot be a JSON %.40s", wrongType.Field, wrongType.Value)
	case err != nil:
		return v, Errorf(http.StatusBadRequest, "bad JSON: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	case decoder.InputOffset() < int64(len(body)):
		return v, Errorf(http.StatusBadRequest, "bad JSON: text follows the object")
	}
	return v, nil
}

// WriteJSON answers with v.
func WriteJSON[T any](w http.ResponseWriter, status int, v T) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	WriteRawJSON(w, status, body)
	return nil
}

var jsonType, noSniff, noStore = []string{"application/json"}, []string{"nosniff"}, []string{"no-store"}

// WriteRawJSON answers with a body that is JSON already.
func WriteRawJSON(w http.ResponseWriter, status int, body []byte) {
	h := w.Header()
	h["Content-Type"], h["X-Content-Type-Options"], h["Cache-Control"] = jsonType, noSniff, noStore
	h["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
}

// CheckText returns a 400 unless s has from least to most characters, and no
// control character but tabs and line breaks.
func CheckText(field, s string, least, most int) error {
	var fault string
	switch text := strings.TrimSpace(s); {
	case utf8.RuneCountInString(s) > most:
		fault = "can have up to " + Count(most) + " characters"
	case text == "" && least > 0:
		fault = "is empty"
	case utf8.RuneCountInString(text) < least:
		fault = "needs at least " + Count(least) + " characters"
	case !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }):
		fault = "must be text with no control characters"
	default:
		return nil
	}
	return Errorf(http.StatusBadRequest, "the %s %s", strings.ReplaceAll(field, "_", " "), fault).In(field)
}

// QueryInt returns a whole-number query parameter, or fallback if it is absent.
func QueryInt(r *http.Request, name string, fallback, least, most int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, Errorf(http.StatusBadRequest, "%s must be a whole number from %d to %d", name, least, most).In(name)
	}
	return n, nil
}

// PathID returns the id in a path's wildcard, or a 404 if it cannot be one.
func PathID(r *http.Request, name string) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue(name), 10, 64)
	if err != nil || id <= 0 {
		return 0, Errorf(http.StatusNotFound, "%.40q is not an id", r.PathValue(name))
	}
	return id, nil
}
