package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/internal/testkit/servers"
)

const want = `first 2: ["Order gas" "buy hilsa"] previous=false next=true
first 2: ["Wash rice" "label jars"] previous=true next=true
first 2: ["Sharpen knives"] previous=true next=false
last 2 before label jars: ["buy hilsa" "Wash rice"] previous=true next=true
`

func check(t *testing.T, postgres string) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), postgres, &out))
	require.Equal(t, want, out.String())
}

func TestOnSQLite(t *testing.T) { check(t, "") }

func TestOnPostgres(t *testing.T) {
	url, _ := servers.Postgres(t)
	check(t, url)
}
