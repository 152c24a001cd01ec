package tripfsm_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
)

// The steps themselves are pinned by ExampleMermaid.
func TestNextAllowsOnlyTheListedSteps(t *testing.T) {
	var allowed []tripfsm.Transition
	for i := range 1 << 16 {
		from, a := tripfsm.State(i>>8), tripfsm.Action(i)
		if to, ok := tripfsm.Next(from, a); ok {
			allowed = append(allowed, tripfsm.Transition{From: from, Action: a, To: to})
			require.False(t, from.Final())
			require.NotEqual(t, to.Active(), to.Final())
		}
	}
	require.Len(t, allowed, 18)
	require.Equal(t, allowed, slices.Collect(tripfsm.Transitions()))
	require.Zero(t, testing.AllocsPerRun(100, func() { tripfsm.Next(tripfsm.Matching, tripfsm.ActionAccept) }))
}

func TestNamesRoundTrip(t *testing.T) {
	for step := range tripfsm.Transitions() {
		data, err := json.Marshal(step)
		require.NoError(t, err)
		var back tripfsm.Transition
		require.NoError(t, json.Unmarshal(data, &back))
		require.Equal(t, step, back)
	}
	_, err := tripfsm.ParseState("matching")
	require.ErrorIs(t, err, tripfsm.ErrInvalid)
	_, err = tripfsm.Action(200).MarshalText()
	require.ErrorIs(t, err, tripfsm.ErrInvalid)
}
