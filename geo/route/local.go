package route

import "slices"

// markEnclaves makes local the public roads that only local roads lead to, such as a car
// park or an estate at the end of a private drive. A trip to them needs the drive as much as
// a trip to the drive itself does. Of two large pieces that a local road joins, neither is
// an enclave.
func (r *roads) markEnclaves(junctions []junction, arms *adjacency) {
	piece := r.components(junctions, arms, false)
	whole := r.components(junctions, arms, true)
	pieceMeters := make([]float64, len(r.links))
	longestPieceIn := make([]float64, len(r.links))
	for id, l := range r.links {
		if !l.local {
			pieceMeters[piece[id]] += l.meters
			longestPieceIn[whole[id]] = max(longestPieceIn[whole[id]], pieceMeters[piece[id]])
		}
	}
	for id := range r.links {
		l := &r.links[id]
		l.local = l.local || pieceMeters[piece[id]] < minPieceMeters(longestPieceIn[whole[id]])
	}
}

// components names each link's connected component after one of its links. It ignores
// one-ways, does not pass barriers, and leaves out local links unless withLocal is set.
func (r *roads) components(junctions []junction, arms *adjacency, withLocal bool) []int32 {
	component := slices.Repeat([]int32{none}, len(r.links))
	visited := make([]bool, len(junctions))
	var stack []int32
	for start := range int32(len(r.links)) {
		stack = append(stack, start)
		for len(stack) > 0 {
			id := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if component[id] != none || r.links[id].local && !withLocal {
				continue
			}
			component[id] = start
			for _, j := range r.links[id].ends {
				if visited[j] || junctions[j].barrier {
					continue
				}
				visited[j] = true
				for _, arm := range arms.of(j) {
					stack = append(stack, directedLink(arm).link())
				}
			}
		}
	}
	return component
}
