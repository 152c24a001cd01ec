package servers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// FillRedis makes servers refuse writes, as they do when they reach maxmemory under
// noeviction, until [FreeRedis].
func FillRedis(ctx context.Context, nodes ...*Server) error {
	return onEach(ctx, nodes, "CONFIG SET maxmemory-policy noeviction maxmemory 1")
}

// FreeRedis lifts the servers' maxmemory.
func FreeRedis(ctx context.Context, nodes ...*Server) error {
	return onEach(ctx, nodes, "CONFIG SET maxmemory 0")
}

func onEach(ctx context.Context, nodes []*Server, command string) error {
	var errs []error
	for _, node := range nodes {
		_, err := RedisCommand(ctx, node.Addr, command)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// A Resharding is a set of slots that are half way from one primary to another.
// Commands on them get ASK or TRYAGAIN until [Resharding.Finish].
type Resharding []slotMove

type slotMove struct {
	slot     string
	from, to primary
	all      []primary
}

type primary struct{ addr, id string }

// StartResharding picks up to maxSlots slots that hold keys, and moves half of the
// keys of each to the primary that has the fewest such slots. Every node must be up.
func (c Cluster) StartResharding(ctx context.Context, rng *rand.Rand, maxSlots int) (Resharding, error) {
	primaries, err := c.primaries(ctx)
	if err != nil {
		return nil, err
	}
	occupied := map[primary][]string{}
	for _, node := range primaries {
		if occupied[node], err = occupiedSlots(ctx, node.addr); err != nil {
			return nil, err
		}
	}
	to := slices.MinFunc(primaries, func(a, b primary) int { return len(occupied[a]) - len(occupied[b]) })
	var moves Resharding
	for _, from := range primaries {
		for _, slot := range occupied[from] {
			if from != to {
				moves = append(moves, slotMove{slot, from, to, primaries})
			}
		}
	}
	rng.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
	moves = moves[:min(len(moves), maxSlots)]
	for _, m := range moves {
		if err := m.start(ctx); err != nil {
			return nil, err
		}
	}
	return moves, nil
}

// Finish moves the remaining keys, and hands each slot to its new owner.
func (r Resharding) Finish(ctx context.Context) error {
	for _, m := range r {
		if err := m.finish(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c Cluster) primaries(ctx context.Context) ([]primary, error) {
	var found []primary
	for _, node := range c {
		role, err := redisCall(ctx, node.Addr, "ROLE")
		if err != nil {
			return nil, err
		}
		id, err := RedisCommand(ctx, node.Addr, "CLUSTER MYID")
		if err != nil {
			return nil, err
		}
		if role[0] == "master" {
			found = append(found, primary{node.Addr, id})
		}
	}
	return found, nil
}

// occupiedSlots passes over server keys, which are in hundreds of slots that are not in use.
func occupiedSlots(ctx context.Context, addr string) ([]string, error) {
	const script = `
		local slots = {}
		for _, key in ipairs(redis.call('KEYS', '*')) do
			if not key:find(':server$') then slots[#slots + 1] = redis.call('CLUSTER', 'KEYSLOT', key) end
		end
		return slots`
	slots, err := redisCall(ctx, addr, "EVAL", script, "0")
	slices.Sort(slots)
	return slices.Compact(slots), err
}

func (m slotMove) start(ctx context.Context) error {
	if err := m.setSlot(ctx, m.to, "IMPORTING", m.from); err != nil {
		return err
	}
	if err := m.setSlot(ctx, m.from, "MIGRATING", m.to); err != nil {
		return err
	}
	keys, err := m.remainingKeys(ctx)
	if err != nil {
		return err
	}
	return m.migrate(ctx, keys[:len(keys)/2])
}

func (m slotMove) finish(ctx context.Context) error {
	for {
		keys, err := m.remainingKeys(ctx)
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			break
		}
		if err := m.migrate(ctx, keys); err != nil {
			return err
		}
	}
	// The new owner hears first, as with redis-cli.
	for _, node := range append([]primary{m.to, m.from}, m.all...) {
		if err := m.setSlot(ctx, node, "NODE", m.to); err != nil {
			return err
		}
	}
	return nil
}

func (m slotMove) setSlot(ctx context.Context, on primary, state string, other primary) error {
	_, err := RedisCommand(ctx, on.addr, fmt.Sprint("CLUSTER SETSLOT ", m.slot, " ", state, " ", other.id))
	return err
}

func (m slotMove) remainingKeys(ctx context.Context) ([]string, error) {
	return redisCall(ctx, m.from.addr, "CLUSTER", "GETKEYSINSLOT", m.slot, strconv.Itoa(10_000))
}

func (m slotMove) migrate(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	host, port, _ := strings.Cut(m.to.addr, ":")
	_, err := redisCall(ctx, m.from.addr, append([]string{"MIGRATE", host, port, "", "0", "5000", "KEYS"}, keys...)...)
	return err
}
