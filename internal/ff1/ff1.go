// Package ff1 is the FF1 cipher of NIST SP 800-38G for short numeral strings,
// which it takes and returns as numbers.
//
// FF1 splits a string in two and runs ten Feistel rounds, each adding to one
// half a CBC-MAC of the other. Two things make that cheap here. A short half
// needs only 64 or 96 bits of the MAC, so machine words do all the arithmetic.
// And only the MAC's last block changes, so the rest is computed once and a round
// costs one AES block.
//
// Read ff1.go first. batch.go does the same for many numbers at once.
package ff1

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
)

const (
	rounds = 10
	// maxHalf is the most values that a half may have. It is enough for strings that
	// hold any uint64, in any radix up to 94.
	maxHalf = 1 << 40
)

type aesBlock = [aes.BlockSize]byte

// Cipher permutes the numbers below radix^length. It is safe for concurrent use.
type Cipher struct {
	aes      cipher.Block
	modulus  [2]uint64 // of the left and the right half
	halfBits int       // bits that a half takes in the MAC's last block
	// The MAC's last input block as two words, with zeros for the round and the half.
	high, low uint64
}

// New returns the cipher for strings of length numerals. There must be at least
// a million such strings, and each half must fit in 40 bits.
func New(key, tweak []byte, radix, length int) (*Cipher, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("ff1: %w", err)
	}
	leftLength := length / 2
	left := power(radix, leftLength)
	right := power(radix, length-leftLength)
	if radix < 2 || radix > 1<<16 || right > maxHalf || float64(left)*float64(right) < 1_000_000 {
		return nil, fmt.Errorf("ff1: %d numerals of radix %d are too few or too many", length, radix)
	}
	halfBytes := (bits.Len64(right-1) + 7) / 8

	// The MAC's message is the standard's block P and then its Q: the tweak, padding
	// to whole blocks, one byte for the round, and the half.
	message := []byte{1, 2, 1, byte(radix >> 16), byte(radix >> 8), byte(radix), rounds, byte(leftLength)}
	message = binary.BigEndian.AppendUint32(message, uint32(length))
	message = binary.BigEndian.AppendUint32(message, uint32(len(tweak)))
	message = append(message, tweak...)
	message = append(message, make([]byte, 1+halfBytes)...)
	for len(message)%aes.BlockSize != 0 {
		message = append(message, 0)
	}

	// Run CBC up to the last encryption.
	state := message[:aes.BlockSize]
	for next := range slices.Chunk(message[aes.BlockSize:], aes.BlockSize) {
		block.Encrypt(state, state)
		subtle.XORBytes(state, state, next)
	}
	return &Cipher{
		aes:      block,
		modulus:  [2]uint64{left, right},
		halfBits: 8 * halfBytes,
		high:     binary.BigEndian.Uint64(state[:8]),
		low:      binary.BigEndian.Uint64(state[8:]),
	}, nil
}

// power returns radix^n, or some number above maxHalf if it is that large.
func power(radix, n int) uint64 {
	p := uint64(1)
	for i := 0; i < n && p <= maxHalf; i++ {
		p *= uint64(radix)
	}
	return p
}

// Halves is a string as two numbers: its first length/2 numerals, and the rest. This form
// also holds strings that are too large for a uint64, such as eleven numerals of radix 62.
type Halves struct{ Left, Right uint64 }

// Split returns the halves of n, which must be below radix^length.
func (c *Cipher) Split(n uint64) Halves {
	return Halves{Left: n / c.modulus[1], Right: n % c.modulus[1]}
}

// Join reverses [Cipher.Split], and reports whether the number fits in a uint64.
func (c *Cipher) Join(h Halves) (n uint64, fits bool) {
	overflow, product := bits.Mul64(h.Left, c.modulus[1])
	n, carry := bits.Add64(product, h.Right, 0)
	return n, overflow == 0 && carry == 0
}

// Encrypt returns the image of a string.
func (c *Cipher) Encrypt(h Halves) Halves {
	var block aesBlock
	a, b := h.Left, h.Right
	for round := range rounds {
		c.fillLastBlock(&block, round, b)
		c.aes.Encrypt(block[:], block[:])
		m := c.modulus[round%2]
		sum := a + c.remainder(&block, m)
		if sum >= m {
			sum -= m
		}
		a, b = b, sum
	}
	return Halves{Left: a, Right: b}
}

// Decrypt reverses [Cipher.Encrypt].
func (c *Cipher) Decrypt(h Halves) Halves {
	var block aesBlock
	a, b := h.Left, h.Right
	for round := rounds - 1; round >= 0; round-- {
		c.fillLastBlock(&block, round, a)
		c.aes.Encrypt(block[:], block[:])
		m := c.modulus[round%2]
		difference := b + m - c.remainder(&block, m)
		if difference >= m {
			difference -= m
		}
		a, b = difference, a
	}
	return Halves{Left: a, Right: b}
}

// remainder returns the start of a round's MAC, modulo m. The standard takes its first
// 64 bits, or 96 for a wide half, so that all remainders are about as likely.
func (c *Cipher) remainder(mac *aesBlock, m uint64) uint64 {
	rest := binary.BigEndian.Uint64(mac[:]) % m
	if c.wide() { // one more step of long division brings down the next 32 bits
		next := uint64(binary.BigEndian.Uint32(mac[8:]))
		_, rest = bits.Div64(rest>>32, rest<<32|next, m)
	}
	return rest
}

// wide reports whether a half takes more than 32 bits.
func (c *Cipher) wide() bool { return c.halfBits > 32 }

// fillLastBlock writes the input of the MAC's last encryption.
func (c *Cipher) fillLastBlock(block *aesBlock, round int, half uint64) {
	roundAndHalf := uint64(round)<<c.halfBits | half
	binary.BigEndian.PutUint64(block[:8], c.high)
	binary.BigEndian.PutUint64(block[8:], c.low^roundAndHalf)
}
