package tripfsm_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/tripfsm"
)

// The store's indexes must agree with a scan of all trips, whatever is done.
func TestReadsAgreeWithAScan(t *testing.T) {
	const users = 3
	synctest.Test(t, func(t *testing.T) {
		f, ctx := setup(t, tripfsm.MemoryStoreOptions{}), t.Context()
		rng := rand.New(rand.NewPCG(1, 2))
		acts := []action{f.Accept, f.Accept, f.Arrive, f.Arrive, f.Start, f.Start, f.Complete, f.Decline, f.Withdraw}
		var trips []tripfsm.Trip // the trip with id n is at n-1
		scan := func(keep func(tripfsm.Trip) bool) (found []tripfsm.Trip) {
			for _, tr := range trips {
				if keep(tr) {
					found = append(found, tr)
				}
			}
			return found
		}
		first := func(want []tripfsm.Trip, got tripfsm.Trip, err error) {
			if len(want) == 0 {
				require.ErrorIs(t, err, tripfsm.ErrNotFound)
			} else {
				require.Equal(t, want[0], f.ok(got, err))
			}
		}

		for range 6000 {
			time.Sleep(time.Second)
			user, tr, err := 1+rng.Int64N(users), tripfsm.Trip{}, error(nil)
			if active := scan(func(tr tripfsm.Trip) bool { return tr.State.Active() }); active != nil {
				tr = active[rng.IntN(len(active))]
			}
			switch n := rng.IntN(40); {
			case n < 3 || tr.ID == 0:
				tr, err = f.Request(ctx, request(int64(len(trips)+1), user))
			case n < 9:
				tr, err = f.Offer(ctx, tr, user, 2*offerFor, "")
			case n < 11:
				tr, err = f.Expire(ctx, tr)
			case n == 11:
				tr, err = f.GiveUp(ctx, tr, "")
			case n == 12:
				tr, err = f.Cancel(ctx, tr.ID, user)
			case n == 13:
				tr, err = f.Abort(ctx, tr.ID, "stuck")
			default:
				tr, err = acts[rng.IntN(len(acts))](ctx, tr.ID, user)
			}
			switch {
			case err != nil:
				require.True(t, errors.Is(err, tripfsm.ErrConflict) || errors.Is(err, tripfsm.ErrNotYours), err)
			case tr.ID > int64(len(trips)):
				trips = append(trips, tr)
			case tr.Version > trips[tr.ID-1].Version: // a resend may return an older one
				trips[tr.ID-1] = tr
			}

			riding := scan(func(tr tripfsm.Trip) bool { return tr.State.Active() && tr.RiderID == user })
			driving := scan(func(tr tripfsm.Trip) bool { return tr.State.Active() && tr.DriverID == user })
			require.LessOrEqual(t, max(len(riding), len(driving)), 1)
			tr, err = f.Active(ctx, tripfsm.Rider, user)
			first(riding, tr, err)
			tr, err = f.Active(ctx, tripfsm.Driver, user)
			first(driving, tr, err)
			tr, err = f.Offered(ctx, user)
			first(scan(func(tr tripfsm.Trip) bool { return tr.Offer.DriverID == user && tr.Offer.Live(time.Now()) }), tr, err)

			busy, err := f.Busy(ctx, []int64{users + 1, user})
			require.NoError(t, err)
			require.Equal(t, []bool{false, driving != nil}, busy)

			underway := scan(func(tr tripfsm.Trip) bool { return tr.State.Active() && tr.DriverID >= user })
			slices.SortFunc(underway, func(a, b tripfsm.Trip) int { return int(a.DriverID - b.DriverID) })
			page, err := f.Underway(ctx, user-1, 2)
			require.NoError(t, err)
			require.Equal(t, underway[:min(2, len(underway))], page)

			after := int64(len(trips)) - rng.Int64N(5)
			want := scan(func(tr tripfsm.Trip) bool { return tr.State == tripfsm.Matching && tr.ID > after })
			got, err := f.Matching(ctx, after, 2)
			require.NoError(t, err)
			require.Equal(t, want[:min(2, len(want))], got)
		}

		require.NoError(t, f.store.Flush(ctx))
		published := f.published()
		for _, tr := range trips {
			own := slices.DeleteFunc(slices.Clone(published), func(c tripfsm.Change) bool { return c.TripID != tr.ID })
			require.Equal(t, f.history(tr.ID), own)
		}
		taken := map[tripfsm.Transition]bool{}
		for _, c := range published {
			taken[tripfsm.Transition{From: c.From, Action: c.Action, To: c.To}] = true
		}
		require.Len(t, taken, len(slices.Collect(tripfsm.Transitions())), "the run takes every step")
	})
}
