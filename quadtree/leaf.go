package quadtree

import "math/bits"

// A point is the latest ping of an id.
type point[ID comparable] struct {
	coord coord
	at    int64 // Unix milliseconds
	id    ID
}

// The methods in this file are for a leaf whose lock the caller holds.

// find returns the index of id, or -1 if it is not in this leaf.
func (n *node[ID]) find(id ID, hash uint64) int {
	for start := 0; start < len(n.points); start += sketchSize {
		sketch, present := n.sketchFrom(start)
		for mask := sketch.withTag(tagOf(hash)) & present; mask != 0; mask &= mask - 1 {
			if i := start + bits.TrailingZeros64(mask); n.points[i].id == id {
				return i
			}
		}
	}
	return -1
}

// sketchFrom returns the sketch of the points from an index on, and a mask of those that exist.
func (n *node[ID]) sketchFrom(start int) (s sketch, present uint64) {
	count := min(len(n.points)-start, sketchSize)
	return n.blocks[uint(start)/blockSize : blocksFor(start+count)], 1<<uint(count) - 1
}

func blocksFor(points int) uint { return (uint(points) + blockSize - 1) / blockSize }

func (n *node[ID]) tag(i int) uint8 { return n.blocks[i/blockSize].tags[i%blockSize] }

// put stores p at index i.
func (n *node[ID]) put(i int, p point[ID], tag uint8) {
	n.points[i] = p
	b, j := &n.blocks[uint(i)/blockSize], uint(i)%blockSize
	b.columns[j], b.rows[j] = n.cell().gridPlace(p.coord)
	b.tags[j] = tag
}

func (n *node[ID]) add(p point[ID], tag uint8) {
	size := len(n.points)
	if size == cap(n.points) {
		n.reallocate(size)
	}
	n.points = n.points[:size+1]
	n.put(size, p, tag)
	n.size.Store(int32(size + 1))
}

// removeAt removes the point at index i by moving the last one over it.
func (n *node[ID]) removeAt(i int) {
	last := len(n.points) - 1
	n.put(i, n.points[last], n.tag(last))
	n.points[last] = point[ID]{} // the id may hold a pointer
	n.points = n.points[:last]
	n.size.Store(int32(last))

	if unused := cap(n.points) - last; unused > 5*headroom(last)/2 {
		n.reallocate(last)
	}
}

// headroom is the space that a leaf of this size keeps for growth. Doubling, as append
// does, would leave a third of all leaf memory unused.
func headroom(size int) int { return size/8 + 4 }

// reallocate moves the points to slices with space for size points and some headroom.
func (n *node[ID]) reallocate(size int) {
	capacity := size + headroom(size)
	blocks := make([]block, blocksFor(capacity))
	copy(blocks, n.blocks)
	n.points, n.blocks = append(make([]point[ID], 0, capacity), n.points...), blocks
}

// countExpired returns the number of points from before cutoff.
func (n *node[ID]) countExpired(cutoff int64) (count int) {
	for i := range n.points {
		count += int(oneIf(n.points[i].at < cutoff))
	}
	return count
}
