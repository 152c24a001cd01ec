package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"sync"
)

// A token is the unpadded URL-safe base64 of
//
//	version (1 byte) | tag (16 bytes) | AES-256-CTR(value), with the tag as IV
//
// where the tag is the start of HMAC-SHA-256(len(scope), scope, value).
//
// This is the synthetic-IV construction of Rogaway and Shrimpton. It needs no
// nonce, which matters here: AES-GCM with random nonces is safe for 2^32 messages
// under a key, and a feed that serves 17,500 pages a second makes that many
// cursors in three days.
//
// Both keys are derived from the secret, the version and the shape of the
// value's type, so a token of another type fails like a forged one.
const (
	formatVersion = 1
	keyBytes      = 32
	tagBytes      = aes.BlockSize
	headerBytes   = 1 + tagBytes
)

// A sealer encrypts and authenticates under one secret.
type sealer struct {
	block cipher.Block
	macs  sync.Pool // of *mac, because keying an HMAC costs more than using it
}

// A mac is a keyed HMAC, with a buffer for its input.
type mac struct {
	hash.Hash
	buf []byte
}

func newSealer(secret []byte, shape string) (*sealer, error) {
	if len(secret) < MinSecretBytes {
		return nil, fmt.Errorf("a secret of %d bytes, and it needs %d", len(secret), MinSecretBytes)
	}
	// The label says "cursor" for every kind of token. It is part of the format.
	label := fmt.Sprintf("gathuni cursor %d %s", formatVersion, shape)
	keys, err := hkdf.Key(sha256.New, secret, nil, label, 2*keyBytes)
	if err != nil {
		return nil, fmt.Errorf("derive keys: %w", err)
	}
	cipherKey, macKey := keys[:keyBytes], keys[keyBytes:]
	block, err := aes.NewCipher(cipherKey)
	if err != nil {
		return nil, fmt.Errorf("make cipher: %w", err)
	}
	return &sealer{block: block, macs: sync.Pool{
		New: func() any { return &mac{Hash: hmac.New(sha256.New, macKey)} },
	}}, nil
}

// seal fills in raw's header and encrypts the value after it, in place.
func (s *sealer) seal(raw []byte, scope string) {
	value := raw[headerBytes:]
	tag := s.tag(scope, value)
	raw[0] = formatVersion
	copy(raw[1:], tag[:])
	cipher.NewCTR(s.block, raw[1:headerBytes]).XORKeyStream(value, value)
}

// open returns raw's value and whether it is authentic. It leaves raw as it is, and
// puts the value in raw's spare capacity.
func (s *sealer) open(raw []byte, scope string) ([]byte, bool) {
	value := append(raw[len(raw):], raw[headerBytes:]...)
	cipher.NewCTR(s.block, raw[1:headerBytes]).XORKeyStream(value, value)
	tag := s.tag(scope, value)
	return value, hmac.Equal(tag[:], raw[1:headerBytes])
}

func (s *sealer) tag(scope string, value []byte) [tagBytes]byte {
	m := s.macs.Get().(*mac)
	defer s.macs.Put(m)
	m.buf = binary.AppendUvarint(m.buf[:0], uint64(len(scope)))
	m.buf = append(m.buf, scope...)
	m.buf = append(m.buf, value...)
	m.Reset()
	m.Write(m.buf)
	m.buf = m.Sum(m.buf[:0])
	return [tagBytes]byte(m.buf)
}
