package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/internal/testkit/servers"
	"github.com/gathuni/gathuni/kgs"
)

var story = regexp.MustCompile(`^issued (?P<coupon>\w{5}-\w{5})
HELLO-W0RLD is refused: .* cannot hold 'L'
(?P<typed>\S+) is redeemed at /orders/(?P<public>\w{11})
/orders/\w{11} is order (?P<order>\d+), made at (?P<made>\S+)
\S+ is refused: no such coupon, or it is already used
/customers/(?P<short>\w{22}) is customer (?P<customer>\S+)
$`)

// checkRun runs the program, checks what it prints, and returns the coupon that it issued.
func checkRun(t *testing.T, postgres string) string {
	var out strings.Builder
	run(t.Context(), &out, postgres)
	match := story.FindStringSubmatch(out.String())
	require.NotNil(t, match, out.String())
	field := func(name string) string { return match[story.SubexpIndex(name)] }

	require.Empty(t, strings.Trim(field("coupon"), string(kgs.Readable)+"-"))
	require.Equal(t, strings.ToLower(field("coupon")), field("typed"))
	order := must(strconv.ParseUint(field("order"), 10, 64))
	require.Equal(t, field("public"), must(must(kgs.NewPermutation(orderSecret, 11)).Code(order)))
	require.WithinDuration(t, time.Now(), must(time.Parse(time.RFC3339, field("made"))), time.Hour)
	require.Equal(t, field("short"), base62.Encode128(uuid.MustParse(field("customer"))))
	return field("coupon")
}

func TestWithNoSetup(t *testing.T) { checkRun(t, "") }

func TestASecondRunOnPostgresIssuesAnotherCoupon(t *testing.T) {
	url, _ := servers.Postgres(t)
	require.NotEqual(t, checkRun(t, url), checkRun(t, url))
}
