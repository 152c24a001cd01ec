package kgs

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A fingerprint names all the settings that decide which code a number gets. Codes in
// base 62 use version 1, and those in any other alphabet use version 2:
//
//	v1:METHOD:WIDTH[:SECRET]
//	v2:METHOD:WIDTH:RADIX:ALPHABET[:SECRET]
//
// ALPHABET and SECRET are hashes. Stores keep these texts, so they must never change.

func fingerprint(method string, f *format) string {
	if f.isBase62 {
		return fmt.Sprintf("v1:%s:%d", method, f.width)
	}
	return fmt.Sprintf("v2:%s:%d:%d:%016x", method, f.width, f.radix(), xxhash.Sum64String(string(f.alphabet)))
}

func sequentialFingerprint(f *format) string { return fingerprint("sequential", f) }

// permutedFingerprint identifies the secret without revealing it. The length is signed
// too, as HMAC pads a short key with zeros and AES does not.
func permutedFingerprint(f *format, secret []byte) string {
	mac := hmac.New(sha256.New, secret)
	fmt.Fprintf(mac, "kgs fingerprint %d", len(secret))
	return fmt.Sprintf("%s:%x", fingerprint("ff1", f), mac.Sum(nil)[:16])
}

// Capacity returns how many codes have the alphabet and width that a fingerprint from
// [Ranges] records. For any other text it assumes the defaults. A [RangeStore] that must
// skip numbers learns from it how many it can spare.
func Capacity(fingerprint string) int64 {
	// A field that is not a number reads as 0, which the check below refuses.
	fields := strings.Split(fingerprint, ":")
	width := 0
	radix := len(Base62)
	if len(fields) >= 3 {
		width, _ = strconv.Atoi(fields[2])
	}
	if len(fields) >= 4 && fields[0] == "v2" {
		radix, _ = strconv.Atoi(fields[3])
	}
	estimate := math.Pow(float64(radix), float64(width))
	if radix < 2 || width < MinWidth || estimate >= math.MaxInt64 {
		return int64(power(uint64(len(Base62)), DefaultWidth))
	}
	return int64(power(uint64(radix), width))
}
