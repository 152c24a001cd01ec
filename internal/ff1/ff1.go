// Package ff1 is the FF1 cipher of NIST SP 800-38G for short numeral strings,
// which it takes and returns as numbers.
//
// FF1 splits a string in two and runs ten Feistel rounds, each adding to one
// half a CBC-MAC of the other. Two things make that cheap here. A half below
// 2^32 needs only 64 bits of the MAC, so machine words do all the arithmetic.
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

const rounds = 10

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
// a million such strings, and each half must fit in 32 bits.
func New(key, tweak []byte, radix, length int) (*Cipher, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("ff1: %w", err)
	}
	leftLength := length / 2
	left := power(radix, leftLength)
	right := power(radix, length-leftLength)
	if radix < 2 || radix > 1<<16 || right > 1<<32 || left*right < 1_000_000 {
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

// power returns radix^n, or some number above 2^32 if it is that large.
func power(radix, n int) uint64 {
	p := uint64(1)
	for i := 0; i < n && p <= 1<<32; i++ {
		p *= uint64(radix)
	}
	return p
}

// Encrypt returns the image of n, which must be below radix^length.
func (c *Cipher) Encrypt(n uint64) uint64 {
	var block aesBlock
	a, b := c.split(n)
	for round := range rounds {
		m := c.modulus[round%2]
		sum := (a + c.mac(&block, round, b)%m) % m
		a, b = b, sum
	}
	return c.join(a, b)
}

// Decrypt returns the number whose image is n.
func (c *Cipher) Decrypt(n uint64) uint64 {
	var block aesBlock
	a, b := c.split(n)
	for round := rounds - 1; round >= 0; round-- {
		m := c.modulus[round%2]
		difference := (b + m - c.mac(&block, round, a)%m) % m
		a, b = difference, a
	}
	return c.join(a, b)
}

func (c *Cipher) split(n uint64) (left, right uint64) { return n / c.modulus[1], n % c.modulus[1] }

func (c *Cipher) join(left, right uint64) uint64 { return left*c.modulus[1] + right }

// mac returns the first 64 bits of a round's CBC-MAC of half. It works in block.
func (c *Cipher) mac(block *aesBlock, round int, half uint64) uint64 {
	c.fillLastBlock(block, round, half)
	c.aes.Encrypt(block[:], block[:])
	return binary.BigEndian.Uint64(block[:])
}

// fillLastBlock writes the input of the MAC's last encryption.
func (c *Cipher) fillLastBlock(block *aesBlock, round int, half uint64) {
	roundAndHalf := uint64(round)<<c.halfBits | half
	binary.BigEndian.PutUint64(block[:8], c.high)
	binary.BigEndian.PutUint64(block[8:], c.low^roundAndHalf)
}
