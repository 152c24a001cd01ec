package redisstore

import (
	"errors"
	"strconv"
	"strings"

	"github.com/gathuni/gathuni/counter"
)

// A shard keeps its open counts in one hash and its sealed counts in another. The
// empty field names the hash's epoch as "SOURCE SEQ", so no eviction or snapshot can
// separate the counts from their name.
//
// A hash usually holds one epoch. Each restart or failover before its flush adds one
// more, on a new line of the empty field. The fields of line n, counted from 0, start
// with NUL, n and NUL, which no key does. For example, 5 views before a restart and
// 3 after it are
//
//	""              "0.ABC.1 17\n0.XYZ.9 42"
//	"post"          5
//	"\x001\x00post" 3
//
// The line of an epoch that has been dropped is blank.
//
// What is subtracted from a key is summed apart, as if under the key minus+key. The
// field minus itself marks a hash that has such sums, so that reads of other hashes
// need not look for them.
const minus = "\x00-\x00"

var errDamagedShard = errors.New("redisstore: a counter's shard is damaged")

// epochName returns an epoch's line in the empty field.
func epochName(e counter.Epoch) string { return e.Source + " " + strconv.FormatInt(e.Seq, 10) }

// epochField returns the field of a key in the epoch on the given line.
func epochField(line int, key string) string {
	if line == 0 {
		return key
	}
	return "\x00" + strconv.Itoa(line) + "\x00" + key
}

// splitField is the inverse of epochField.
func splitField(field string) (line int, key string, err error) {
	rest, prefixed := strings.CutPrefix(field, "\x00")
	if !prefixed || strings.HasPrefix(field, minus) {
		return 0, field, nil
	}
	number, key, _ := strings.Cut(rest, "\x00")
	line, err = strconv.Atoi(number)
	return line, key, err
}

// parseHash returns the epochs that have counts among the given fields of a hash.
func parseHash(fields map[string]string) ([]counter.Tally, error) {
	names := strings.Split(fields[""], "\n")
	lines := make([]counter.Tally, len(names))
	for field, value := range fields {
		if field == "" || field == minus {
			continue
		}
		line, key, errField := splitField(field)
		count, errCount := strconv.ParseInt(value, 10, 64)
		if errField != nil || errCount != nil || line < 0 || line >= len(names) {
			return nil, errDamagedShard
		}
		t := &lines[line]
		if t.Counts == nil {
			t.Counts = make(map[string]int64, len(fields)/len(names))
		}
		key, subtracts := strings.CutPrefix(key, minus)
		if !subtracts {
			t.Counts[key] = count
			continue
		}
		if t.Subtracted == nil {
			t.Subtracted = map[string]int64{}
		}
		t.Subtracted[key] = count
	}

	var tallies []counter.Tally
	for line, name := range names {
		if name == "" || lines[line].Counts == nil {
			continue
		}
		source, number, _ := strings.Cut(name, " ")
		seq, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return nil, errDamagedShard
		}
		lines[line].Epoch = counter.Epoch{Source: source, Seq: seq}
		tallies = append(tallies, lines[line])
	}
	return tallies, nil
}
