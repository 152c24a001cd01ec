package redisstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/gathuni/gathuni/timeline"
)

// A listRead is the read of one list.
type listRead struct {
	key   timeline.Key
	reply packedWindow
}

// A spanRead asks for the same span of several lists.
type spanRead struct {
	span  timeline.Span
	lists []*listRead
}

// Read implements [timeline.Cache]. The first key is always read from its list, so
// authors see their own posts at once, from any process. Later author lists may
// come from a copy of their head that is up to two seconds old.
func (t *Timelines) Read(ctx context.Context, keys []timeline.Key, span timeline.Span) ([]timeline.Window, error) {
	if err := span.Validate(); err != nil {
		return nil, err
	}
	reads := make([]listRead, len(keys))
	var direct, pulled []*listRead
	for i, key := range keys {
		reads[i].key = key
		if i > 0 && key.Kind == timeline.AuthorList {
			pulled = append(pulled, &reads[i])
		} else {
			direct = append(direct, &reads[i])
		}
	}
	if err := t.readWithHeads(ctx, spanRead{span, direct}, pulled); err != nil {
		return nil, err
	}

	// A span that runs past the end of a head needs the list itself.
	pastHead := slices.DeleteFunc(pulled, func(r *listRead) bool {
		return r.reply.count() < headIDs || r.reply.countBelow(span.Before) >= span.N
	})
	if len(pastHead) > 0 {
		if err := t.readLists(ctx, spanRead{span, pastHead}); err != nil {
			return nil, err
		}
	}

	windows := make([]timeline.Window, len(keys))
	for i, r := range reads {
		windows[i] = r.reply.unpack(span)
		if windows[i].Ready {
			windows[i].Partition = t.partition(r.key)
		}
	}
	return windows, nil
}

// readWithHeads reads the direct lists, and the head of each pulled one from the
// nearest place that has it: this process, a copy or the list.
func (t *Timelines) readWithHeads(ctx context.Context, direct spanRead, pulled []*listRead) error {
	ticket := t.heads.Ticket()
	notLocal := t.readLocalHeads(pulled)
	notCopied := t.readCopies(ctx, notLocal)
	heads := spanRead{timeline.Span{N: headIDs, Idle: direct.span.Idle}, notCopied}
	if err := t.readLists(ctx, direct, heads); err != nil {
		return err
	}
	current := map[*listRead]bool{}
	for _, r := range notLocal {
		current[r] = r.reply.ready() && t.heads.Put(ticket, r.key.User, r.reply)
	}
	t.writeCopies(ctx, slices.DeleteFunc(notCopied, func(r *listRead) bool { return !current[r] }))
	return nil
}

// readLists fills in the replies from the lists themselves, in one round trip to each node.
func (t *Timelines) readLists(ctx context.Context, reads ...spanRead) error {
	var calls []scriptCall
	var groups [][]*listRead // the lists of each call
	for _, read := range reads {
		if len(read.lists) == 0 {
			continue
		}
		var before []byte
		if read.span.Before != 0 {
			before = packWord(read.span.Before)
		}
		args := []any{before, read.span.N, listExpiry(read.span.Idle)}
		for _, group := range groupLists(read.lists, func(r *listRead) int { return t.partition(r.key) }) {
			names := append(make([]string, 0, 1+len(group)), t.serverKey(group[0].key))
			for _, r := range group {
				names = append(names, t.name(r.key))
			}
			calls = append(calls, scriptCall{names, args})
			groups = append(groups, group)
		}
	}

	cmds, err := t.read.run(ctx, calls...)
	if err != nil {
		return err
	}
	for i, cmd := range cmds {
		replies, err := cmd.StringSlice()
		if err != nil {
			return fmt.Errorf("redisstore: read timelines: %w", err)
		}
		for j, reply := range replies {
			groups[i][j].reply = packedWindow(reply)
		}
	}
	return nil
}
