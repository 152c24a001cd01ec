package route

// thinningRounds is how many times thin runs. Each round can make searches one junction longer.
const thinningRounds = 4

// thin gives the lowest free ranks to junctions with one or two neighbours, and returns the
// roads that remain. Contracting such a junction adds at most one shortcut, so no order does
// better by it. Over half of a real map goes this way, and nested dissection, which is
// slow, has that much less to cut.
//
// For example, a street a–b–c has a dead end b–d. The first round takes d. That leaves b
// with two neighbours, so the second takes b, and joins a to c. No round takes two
// neighbours, or a long road would become one tall branch of the elimination tree.
func thin(roads *adjacency, rank []int32, nextRank *int32) adjacency {
	n := roads.vertices()
	neighborTaken := make([]bool, n)
	var shortcuts [][2]int32
	for v := range int32(n) {
		if rank[v] != none || neighborTaken[v] {
			continue
		}
		a, b, ok := atMostTwo(roads.of(v))
		if !ok {
			continue
		}
		rank[v] = *nextRank
		*nextRank++
		for _, w := range roads.of(v) {
			neighborTaken[w] = true
		}
		if b != none {
			shortcuts = append(shortcuts, [2]int32{a, b})
		}
	}

	return newAdjacency(n, func(yield func(from, to int32) bool) {
		for v := range int32(n) {
			for _, w := range roads.of(v) {
				if rank[v] == none && rank[w] == none && !yield(v, w) {
					return
				}
			}
		}
		for _, s := range shortcuts {
			if !yield(s[0], s[1]) || !yield(s[1], s[0]) {
				return
			}
		}
	})
}

// atMostTwo returns the different values of a list, padded with none, unless there are over two.
func atMostTwo(list []int32) (a, b int32, ok bool) {
	a, b = none, none
	for _, v := range list {
		switch {
		case a == none || v == a:
			a = v
		case b == none || v == b:
			b = v
		default:
			return none, none, false
		}
	}
	return a, b, true
}
