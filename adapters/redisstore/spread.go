package redisstore

import "strconv"

const (
	clusterSlots = 16384
	// slotRanges is the number of equal ranges of slots that spreadTags tells apart.
	slotRanges = 512
	// rangeStride is the step from the range of one tag to that of the next. It is odd,
	// so it visits every range. It is also near 0.382 of them, the golden angle, so any
	// first few steps are evenly spaced: 0, 195, 390, 73, 268 and so on.
	rangeStride = 195
)

// spreadTags returns n hash tags for [Store.key], at most slotRanges, whose slots are
// evenly spaced. Tags that are merely different can share a node by chance; these
// cannot all do so while nodes own ranges of slots. Tag i does not depend on n.
func spreadTags(part, name string, n int) []string {
	// Try NAME.0, NAME.1 and so on, and keep the first tag that falls in each range.
	var byRange [slotRanges]string
	found := 0
	for salt := 0; found < slotRanges; salt++ {
		tag := name + "." + strconv.Itoa(salt)
		i := tagSlot(part+":"+keyEscaper.Replace(tag)) / (clusterSlots / slotRanges)
		if byRange[i] == "" {
			byRange[i] = tag
			found++
		}
	}
	tags := make([]string, n)
	for i := range tags {
		tags[i] = byRange[i*rangeStride%slotRanges]
	}
	return tags
}

// tagSlot is the cluster's hash of the text between braces: CRC-16/XMODEM.
func tagSlot(tag string) int {
	const polynomial, topBit = 0x1021, 0x8000
	var crc uint16
	for i := range len(tag) {
		crc ^= uint16(tag[i]) << 8
		for range 8 {
			overflows := crc&topBit != 0
			crc <<= 1
			if overflows {
				crc ^= polynomial
			}
		}
	}
	return int(crc % clusterSlots)
}
