package main

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/examples/services/internal/web"
)

func TestMaxStreams(t *testing.T) {
	var s streams
	first, err := s.open(1)
	require.NoError(t, err)
	for user := int64(2); user <= 3*maxStreams; user++ {
		_, err := s.open(user)
		if user <= maxStreams {
			require.NoError(t, err)
			continue
		}
		var problem *web.Problem
		require.ErrorAs(t, err, &problem)
		require.Equal(t, http.StatusServiceUnavailable, problem.Status)
	}
	require.Equal(t, maxStreams, len(s.byUser), "a refusal leaves nothing behind")
	s.close(1, first)
	_, err = s.open(2)
	require.NoError(t, err)
}
