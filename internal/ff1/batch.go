package ff1

import (
	"encoding/binary"
	"slices"
)

// batchSize is how many numbers go through a round together.
const batchSize = 32

// EncryptAll replaces each number with its image. The cipher's strings must all fit in a uint64.
//
// Each round of one number needs the result of its last, so the processor would wait
// for every AES block. For the numbers x, y and z this runs round 0 of all three, then
// round 1 of all three, and so on. Blocks that follow each other are then independent,
// and the processor overlaps them.
func (c *Cipher) EncryptAll(numbers []uint64) {
	if c.wide() { // the loop below reads only 64 bits of each MAC
		for i, n := range numbers {
			numbers[i], _ = c.Join(c.Encrypt(c.Split(n)))
		}
		return
	}
	allBlocks := make([]aesBlock, min(batchSize, len(numbers)))
	var left, right [batchSize]uint64
	for batch := range slices.Chunk(numbers, batchSize) {
		blocks := allBlocks[:len(batch)]
		a, b := left[:len(batch)], right[:len(batch)]
		for i, n := range batch {
			halves := c.Split(n)
			a[i], b[i] = halves.Left, halves.Right
		}
		for round := range rounds {
			for i := range blocks {
				c.fillLastBlock(&blocks[i], round, b[i])
			}
			for i := range blocks {
				c.aes.Encrypt(blocks[i][:], blocks[i][:])
			}
			m := c.modulus[round%2]
			for i := range blocks {
				sum := a[i] + binary.BigEndian.Uint64(blocks[i][:])%m
				// This is sum % m without a division. The sum is below 2m, and if it is
				// below m, subtracting wraps round to a huge number that min ignores.
				a[i] = min(sum, sum-m)
			}
			a, b = b, a
		}
		for i := range batch {
			batch[i], _ = c.Join(Halves{Left: a[i], Right: b[i]})
		}
	}
}
