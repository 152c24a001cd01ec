package redisstore

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/gathuni/gathuni/ratelimit"
)

// A budget's key holds an id of its rule, which leaves out the limit. Version 1 of the
// format had an id of the whole policy, limits included, and values with no pace.
//
// When a key is missing, the script looks for it under that former id and moves what it
// finds. It builds the former name itself, by swapping the id, so that keys which exist
// cost nothing more. Both names have one hash tag, and so one cluster slot.
// What the ids hash is part of the format.

// limitIDBytes is the length of both kinds of id.
const limitIDBytes = 13

func (s *Store) limitKey(p *ratelimit.Policy, id, key string) string {
	if p.OneKey {
		return s.key("limit", key, id)
	}
	return s.key("limits", p.Name, id, key)
}

// limitIDs returns an id for each rule. It ends in a letter, and a former id in a digit.
func limitIDs(p ratelimit.Policy) []string {
	ids := make([]string, len(p.Rules))
	for i, r := range p.Rules {
		ids[i] = limitHash(fmt.Appendf(nil, "%s %s %d", p.Name, r.Name, r.Algorithm)) + "r"
	}
	return ids
}

func limitHash(text []byte) string {
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// formerLimitKeys tells limit_former.lua where the budgets of p used to be.
func (s *Store) formerLimitKeys(p ratelimit.Policy, rules []limitRule) string {
	// Version 1 had no calendars, so a policy that gains one still finds its budgets.
	var older []int
	text := fmt.Appendf(nil, "%s %t", p.Name, p.OneKey)
	for i, r := range p.Rules {
		if r.Algorithm <= ratelimit.FixedWindow {
			older = append(older, i)
			text = fmt.Appendf(text, " %s %d %d %d %d", r.Name, r.Algorithm, r.Limit.Count, r.Limit.Per, r.Limit.Burst)
		}
	}
	fingerprint := limitHash(text)

	idAt := -limitIDBytes // Lua counts from 1, or back from the end
	if !p.OneKey {
		idAt = strings.LastIndex(s.limitKey(&p, "?", ""), "?") + 1
	}
	var packed []byte
	for position, i := range older {
		pace := rules[i].pace()
		packed = append(packed, byte(i+1))
		packed = binary.LittleEndian.AppendUint16(packed, uint16(idAt))
		packed = append(packed, fingerprint+strconv.Itoa(position)...)
		packed = appendDoubles(packed, pace[:]...)
	}
	return string(packed)
}
