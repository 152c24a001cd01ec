package workload

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	followerColumn = column{"follower", [][]string{userHeadings("follower", "source", "src", "from")}}
	followeeColumn = column{"followee", [][]string{
		userHeadings("followee", "followed", "following", "follows", "target", "to", "dst", "dest", "destination"),
	}}
	// plainUser is whichever side of the follow the header does not name.
	plainUser = userHeadings("user", "account")
)

// userHeadings spells each word in the ways that a column of users is named, such
// as follower, follower_id and FromNodeId.
func userHeadings(words ...string) (headings []string) {
	for _, word := range words {
		for _, suffix := range []string{"", "id", "user", "userid", "node", "nodeid", "account", "accountid"} {
			headings = append(headings, word+suffix)
		}
	}
	return headings
}

var followTable = tableFormat{
	rowsAre:        "follows",
	headerAdvice:   "name the columns follower and followee",
	commentMarks:   "#%",
	spaceSeparated: true,
	chooseColumns:  chooseFollowColumns,
	headerless:     edgeListLayout,
}

func chooseFollowColumns(h header) ([]int, error) {
	// Names such as node_1 and node_2 differ only by number, so their order is all that they say.
	if len(h) == 2 && h[0] == h[1] && slices.Contains([]string{"node", "id", "nodeid", "user", "userid"}, h[0]) {
		return []int{0, 1}, nil
	}
	follower, errFollower := h.find(followerColumn)
	followee, errFollowee := h.find(followeeColumn)
	if errFollower == nil && errFollowee == nil {
		switch {
		case follower >= 0 && followee < 0:
			return h.choose(followerColumn, column{"followee", [][]string{plainUser}})
		case follower < 0 && followee >= 0:
			return h.choose(column{"follower", [][]string{plainUser}}, followeeColumn)
		}
	}
	return h.choose(followerColumn, followeeColumn)
}

// likeEdge matches a line that starts with a number and has at most one word, and so is no title.
var likeEdge = regexp.MustCompile(`^[\s"]*[+-]?\d\PL*(\pL{1,2}\PL*)?$|^[\s"]*\d+[\s",;|]+\d+([\s",;|]|$)`)

// edgeListLayout reads a file with no header as the follower and then the followee.
func edgeListLayout(text string) (l layout, isRow bool, err error) {
	l = layout{separator: separatorsIn(text)[0], columns: []int{0, 1}}
	if l.separator == noSeparator {
		l.separator = spaces
	}
	fields, _ := split(text, l.separator) // a bad quote is reported with the row's values
	l.width = max(usedWidth(fields), 2)
	// Edge lists put weights and times after the two users. A table's export may
	// as well start with a row id.
	if l.width > 2 && l.separator != spaces && l.separator != '\t' {
		err = fmt.Errorf("has %d columns and no header; add one that names the follower and followee", l.width)
	}
	return l, likeEdge.MatchString(text), err
}

// ReadFollows reads who follows whom, as user numbers, and renumbers the users from
// 1 in order of appearance. Lines that start with '%' are comments too.
//
// A header names the follower (or source, from) and the followee (or following,
// target, to), with or without "id". Beside only one of them, user_id is the other.
// With no header, the follower comes first and the followee second. More columns
// may then follow only in an edge list, whose separator is a space or a tab.
func ReadFollows(ctx context.Context, r io.Reader) (Graph, error) {
	var g Graph
	numbers := map[uint64]int64{}
	number := func(role, text string) (int64, error) {
		id, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 64)
		if err != nil {
			return 0, fmt.Errorf("%s %.40q is not a user number; write it in digits only", role, text)
		}
		if numbers[id] == 0 {
			numbers[id] = int64(len(numbers)) + 1
		}
		return numbers[id], nil
	}
	err := readTable(ctx, r, followTable, func(r row) error {
		follower, errFollower := number("follower", r.values[0])
		followee, errFollowee := number("followee", r.values[1])
		g.Follows = append(g.Follows, Follow{follower, followee})
		return cmp.Or(errFollower, errFollowee)
	})
	if err != nil {
		return Graph{}, err
	}
	g.Users = len(numbers)
	g.sortAndDeduplicate()
	return g, nil
}
