package osmfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMaxRoadPoints(t *testing.T) {
	const maxPoints = 20
	read := func(points int) error {
		var nodes, refs strings.Builder
		for id := 1; id <= points; id++ {
			fmt.Fprintf(&nodes, `<node id="%d" lat="0" lon="%.4f"/>`, id, float64(id)/1e4)
			fmt.Fprintf(&refs, `<nd ref="%d"/>`, id)
		}
		text := `<osm>` + nodes.String() + `<way id="1">` + refs.String() + `<tag k="highway" v="primary"/></way></osm>`
		_, err := readRoads(t.Context(), source{file: strings.NewReader(text), size: int64(len(text))}, Car(), maxPoints)
		return err
	}
	require.NoError(t, read(maxPoints))
	for _, points := range []int{maxPoints + 1, 100 * maxPoints} {
		err := read(points)
		require.ErrorIs(t, err, ErrInvalid)
		require.ErrorContains(t, err, "over 20 points")
	}
}
