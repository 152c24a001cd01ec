// Package seal turns a small Go value into a token that a client can carry but can
// neither read nor alter. Pagination's cursors and surge's quotes are such tokens.
//
// A token is bound to a secret, to the shape of the value's type, and to a scope
// that the caller names. Errors have no prefix or sentinel, for the caller to wrap.
//
// Read codec.go, then cipher.go for the encryption, then layout.go, methods.go and
// reader.go for how a value becomes bytes. Clients hold tokens across releases, so all
// of it is a stored format.
package seal

import (
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
)

// Bounds on tokens and secrets.
const (
	MaxTokenBytes  = 4096
	MinSecretBytes = 16
	MaxOldSecrets  = 8
)

var tokenEncoding = base64.RawURLEncoding.Strict()

// A Codec seals and opens values of type T. It is safe for concurrent use.
type Codec[T any] struct {
	layout  layout
	sealers []*sealer // the current secret's first
}

// NewCodec returns a codec that seals with secret, and opens with it or any of
// oldSecrets. It refuses a T whose values it could not bring back exactly.
func NewCodec[T any](secret []byte, oldSecrets [][]byte) (*Codec[T], error) {
	if len(oldSecrets) > MaxOldSecrets {
		return nil, fmt.Errorf("%d old secrets, and the limit is %d", len(oldSecrets), MaxOldSecrets)
	}
	l, err := layoutOf(reflect.TypeFor[T](), nil)
	if err != nil {
		return nil, err
	}
	c := &Codec[T]{layout: l}
	for _, secret := range append([][]byte{secret}, oldSecrets...) {
		s, err := newSealer(secret, l.shape)
		if err != nil {
			return nil, err
		}
		c.sealers = append(c.sealers, s)
	}
	return c, nil
}

// Seal returns the token for v. It fails only if that would be longer than [MaxTokenBytes],
// or if a marshalling method fails. The scope is not stored in the token: Open must be
// given it too.
func (c *Codec[T]) Seal(scope string, v T) (string, error) {
	header := make([]byte, headerBytes, 64)
	raw, err := c.layout.write(header, reflect.ValueOf(&v).Elem())
	if err != nil {
		return "", err
	}
	if n := tokenEncoding.EncodedLen(len(raw)); n > MaxTokenBytes {
		return "", fmt.Errorf("the value needs %d bytes, and the limit is %d", n, MaxTokenBytes)
	}
	c.sealers[0].seal(raw, scope)
	return tokenEncoding.EncodeToString(raw), nil
}

// Open returns the value in a token.
func (c *Codec[T]) Open(scope, token string) (T, error) {
	var v, zero T
	plain, err := c.decrypt(scope, token)
	if err != nil {
		return zero, err
	}
	r := reader{unread: plain}
	c.layout.read(&r, reflect.ValueOf(&v).Elem())
	if r.failed || len(r.unread) > 0 {
		return zero, errors.New("its value does not fit the type")
	}
	return v, nil
}

func (c *Codec[T]) decrypt(scope, token string) ([]byte, error) {
	if len(token) > MaxTokenBytes {
		return nil, fmt.Errorf("longer than %d bytes", MaxTokenBytes)
	}
	// The base64 decoder skips line breaks; comparing lengths refuses them. The second
	// half of the buffer is room for the decrypted value.
	buffer := make([]byte, 0, 2*tokenEncoding.DecodedLen(len(token)))
	raw, err := tokenEncoding.AppendDecode(buffer, []byte(token))
	if err != nil || len(raw) < headerBytes || tokenEncoding.EncodedLen(len(raw)) != len(token) {
		return nil, errors.New("malformed")
	}
	if raw[0] != formatVersion {
		return nil, fmt.Errorf("unknown format %d", raw[0])
	}
	for _, s := range c.sealers {
		if plain, authentic := s.open(raw, scope); authentic {
			return plain, nil
		}
	}
	return nil, errors.New("altered, out of date, or from another query")
}
